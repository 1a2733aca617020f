# @package _global_
# The published recipe and schedule on our samples: one task-specific, single-layer weld for each
# task, scored after several of its epochs. Table 4 is repeated at the end. A double model is two
# more welds, which together cost three times the single one, so only AG News gets it.
defaults:
  - override /data: [ag_news, yelp_polarity]
  - override /recipe: [paper]
  - override /weld: paper

run:
  name: ${experiment}_published
studies: [layers, meaning]
scopes: [specific]
double_tasks: [ag_news]
controls:
  no_weld: []
  random_concepts: []
  principal_components: []
meaning:
  table_4:
    alone: true
grid:
  - weld.paper.scored_epochs=[1,3,7]
