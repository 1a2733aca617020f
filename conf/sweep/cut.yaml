# @package _global_
defaults:
  - base
  - _self_

run:
  name: ${experiment}_cut
grid:
  - cuts.single=range(1,6)
