# @package _global_
# What the shipped sweeps share: AG News, `tuned`, task-specific, one layer, fidelity and meaning.
defaults:
  - override /data: [ag_news]
  - override /recipe: [tuned]

studies: [layers, meaning]
scopes: [specific]
cuts:
  double: null
controls:
  no_weld: []
  random_concepts: []
  principal_components: []

# Smaller than a default run, so that a sweep takes minutes.
data:
  train_rows: 2000
  test_rows: 1000
  general:
    rows: 100
weld:
  paper:
    schedule:
      tokens: 100_000
      epochs: null
      warmup_steps: 5
  tuned:
    schedule:
      tokens: 100_000
      epochs: null
meaning:
  contributions:
    rows: 20
