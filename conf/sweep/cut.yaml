# @package _global_
defaults:
  - base
  - _self_

run:
  name: ${experiment}_cut
grid:
  - cuts.single=range(1,6)
weld: # An early cut has five blocks to train.
  tuned:
    schedule:
      tokens: 100_000
