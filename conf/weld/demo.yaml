# About one pass over the demo's few texts.
defaults:
  - paper
  - _self_

paper:
  schedule:
    tokens: 15_000
    epochs: null
    warmup_steps: 2
tuned:
  schedule:
    tokens: 15_000
    batch_tokens: 512
    learning_rate: 5.0e-4
    warmup_steps: 5
