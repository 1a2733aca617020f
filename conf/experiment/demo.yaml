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
  table_4:
    factors: [0.0, 0.5, 0.9]
reading:
  answers: 10
  themes: 12
  trials: 40
  class_concepts: 12
counterfactuals:
  classifier: null
  complaints:
    attach_rows: 120
  encoder:
    rows: 120
  bottleneck:
    concepts: 20
    ontology: texts
    weld_tokens: 3000
steering: # The two decoders swap places, as the shallower one writes faster.
  model:
    name: distilbert/distilgpt2
  scorer:
    name: HuggingFaceTB/SmolLM2-135M
  datasets: [ag_news]
  max_classes: 2
  attach_rows: 80
  samples: 8
  curve: null
  away: null
  chat: null
  bottleneck: null
evaluation:
  resamples: 500
