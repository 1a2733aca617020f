# The published schedule for `paper`, and the library's for `tuned`.
defaults:
  - paper
  - _self_

paper:
  scored_epochs: [1, 3, 7]
tuned:
  schedule:
    tokens: 800_000
    epochs: 3
