# @package _global_
# Real data, sampled, with short welds.
experiment: laptop
data:
  train_rows: 10_000
  test_rows: 7_600
  general:
    rows: 5_000
