# @package _global_
defaults:
  - base
  - _self_

run:
  name: ${experiment}_cut
grid:
  - cuts.single=range(1,6)

# An early cut welds five blocks, so this sweep is smaller.
data:
  train_rows: 3000
  test_rows: 2000
  general:
    rows: 300
weld:
  tuned:
    schedule:
      tokens: 200_000
meaning:
  contributions:
    rows: 40
