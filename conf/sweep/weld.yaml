# @package _global_
defaults:
  - base
  - _self_

run:
  name: ${experiment}_weld
grid:
  - weld.tuned.schedule.tokens=12500,50000,200000,600000
