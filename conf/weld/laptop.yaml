# The published schedule, shortened with its warm-up.
defaults:
  - paper
  - _self_

paper:
  schedule:
    tokens: 200_000
    epochs: null
    warmup_steps: 5
tuned:
  schedule:
    tokens: 800_000
    epochs: 3
