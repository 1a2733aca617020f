# The published schedule, shortened with its warm-up. It can't test the paper's figures.
defaults:
  - laptop
  - _self_

paper:
  schedule:
    tokens: 200_000
    epochs: null
    warmup_steps: 5
