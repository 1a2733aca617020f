# @package data.tasks.own
# The data set of experiment=own.
title: Your data
path: null # a table in any of the library's file formats
test_path: null # another table with the test rows; null holds out a fifth
column: text
label: label
