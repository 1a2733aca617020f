# @package _global_
defaults:
  - base
  - _self_

run:
  name: ${experiment}_weld
grid:
  - weld.tuned.schedule.tokens=6250,25000,100000,400000
