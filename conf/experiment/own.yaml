# @package _global_
# Tables 1-3 for a labelled table of your own. It needs no other data:
#   experiment=own data.tasks.own.path=tickets.csv data.tasks.own.label=team
defaults:
  - override /data: [own]

experiment: own
studies: [layers]
scopes: [specific]
data:
  source: folder
  train_rows: auto
  test_rows: auto
  general: null
ontology:
  source: demo # the packaged topics
controls:
  no_weld: []
  random_concepts: []
  principal_components: []
weld:
  paper:
    scored_epochs: []
