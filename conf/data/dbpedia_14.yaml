# @package data.tasks.dbpedia_14
title: DBpedia
hub: fancyzhx/dbpedia_14
column: content
label: label
# Where the paper's search starts.
from_root: true
initial: []
