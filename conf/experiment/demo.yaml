# @package _global_
# A small model-written corpus and ontology, inside the package.
defaults:
  - override /weld: demo

experiment: demo
data:
  source: demo
  validation_share: 0.2
meaning:
  contributions:
    rows: 20
evaluation:
  resamples: 500
