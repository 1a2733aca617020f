# @package _global_
# The published schedule for four of the default run's welds, and the one for Table 4. With
# weld_seed=0,1,2 it shows how much such welds vary.
defaults:
  - override /data: [ag_news, yelp_polarity]
  - override /recipe: [paper]

run:
  name: ${experiment}_published
studies: [layers, meaning]
scopes: [specific]
double_tasks: [ag_news]
controls:
  no_weld: []
  random_concepts: []
  principal_components: []
grid:
  - weld=laptop
