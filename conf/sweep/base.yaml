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
