# @package _global_
defaults:
  - base
  - _self_

run:
  name: ${experiment}_concepts
grid:
  - concepts.count=25,50,100,200,300
