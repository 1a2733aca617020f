# @package data.tasks.yelp_polarity
title: Yelp
hub: fancyzhx/yelp_polarity
column: text
label: label
# Where the paper's search starts. Table 4 needs "Economy".
from_root: true
initial: [Economy]
