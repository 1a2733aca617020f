# @package data.tasks.ag_news
title: AG News
hub: fancyzhx/ag_news
column: text
label: label
# Where the paper's search starts.
from_root: false
initial: [World, Sports, Business, Science, Technology]
