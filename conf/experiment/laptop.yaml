# @package _global_
# Real data, sampled.
experiment: laptop
data:
  train_rows: auto # see data.auto_rows
  test_rows: auto
  general:
    rows: auto
