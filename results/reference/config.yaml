experiment: laptop
run:
  name: real
studies:
- layers
- meaning
- fill_mask
scopes:
- agnostic
- specific
seed: 0
data:
  source: folder
  root: ../shared/data
  train_rows: 10000
  test_rows: 7600
  validation_share: 0.1
  general:
    hub: Salesforce/wikitext
    subset: wikitext-103-v1
    revision: main
    column: text
    follows_source: true
    name: wikitext
    skip: =.*=
    rows: 5000
  tasks:
    ag_news:
      hub: fancyzhx/ag_news
      subset: null
      revision: main
      column: text
      follows_source: true
      title: AG News
      label: label
      path: null
      test_path: null
      test_share: 0.2
      test_split: test
      from_root: false
      initial:
      - World
      - Sports
      - Business
      - Science
      - Technology
      classes:
      - World
      - Sports
      - Business
      - Science and technology
    yelp_polarity:
      hub: fancyzhx/yelp_polarity
      subset: null
      revision: main
      column: text
      follows_source: true
      title: Yelp
      label: label
      path: null
      test_path: null
      test_share: 0.2
      test_split: test
      from_root: true
      initial:
      - Economy
      classes: null
    dbpedia_14:
      hub: fancyzhx/dbpedia_14
      subset: null
      revision: main
      column: content
      follows_source: true
      title: DBpedia
      label: label
      path: null
      test_path: null
      test_share: 0.2
      test_split: test
      from_root: true
      initial: []
      classes:
      - Company
      - Educational institution
      - Artist
      - Athlete
      - Office holder
      - Means of transportation
      - Building
      - Natural place
      - Village
      - Animal
      - Plant
      - Album
      - Film
      - Written work
model:
  name: sentence-transformers/all-MiniLM-L6-v2
  revision: main
ontology:
  source: auto
  path: null
  root: null
  general_depth: 5
  general_leaves: null
  wikipedia:
    api_url: https://en.wikipedia.org/w/api.php
    root: Main topic classifications
    max_depth: 4
    max_requests: 1500
concepts:
  count: 100
  context_tokens: 200000
cuts:
  single: 5
  double:
  - 4
  - 5
recipe:
  paper:
    selection:
      method: search
      threshold: 0.05
      step: 0.01
    grounded: false
    calibrated: false
    decoder:
      method: pseudo_inverse
  tuned:
    selection:
      method: greedy
      shortlist: 3.0
    grounded: true
    calibrated: true
    decoder:
      method: least_squares
      ridge: 1.0e-05
weld:
  paper:
    schedule:
      tokens: 200000
      epochs: null
      batch_tokens: null
      batch_texts: 32
      learning_rate: 3.0e-05
      warmup_steps: 5
      weight_decay: 0.01
    general_share: null
  tuned:
    schedule:
      tokens: 800000
      epochs: 3
      batch_tokens: 1024
      batch_texts: null
      learning_rate: 0.001
      warmup_steps: 20
      weight_decay: 0.0
    general_share: 0.05
controls:
  no_weld:
  - paper
  - tuned
  random_concepts:
  - tuned
  principal_components:
  - tuned
head:
  hidden: 128
  dropout: 0.2
  learning_rate: 0.001
  batch_size: 128
  patience: 5
  max_epochs: 500
  seeds: 3
meaning:
  contributions:
    rows: 100
    removed: 5
  dataset: yelp_polarity
  path: null
  aspects:
  - price
  - food
  - service
  - ambience
  other_aspects:
  - anecdotes
  unrelated:
  - astronomy
  - geology
  - aviation
  erasure:
    keywords:
      price:
      - price
      - prices
      - priced
      - pricey
      - overpriced
      - expensive
      - inexpensive
      - cheap
      - cost
      - costs
      - costly
      - bill
      - money
      - value
      - dollars
      service:
      - service
      - staff
      - waiter
      - waiters
      - waitress
      - waitstaff
      - server
      - servers
      - hostess
      - host
      - manager
      - bartender
      food:
      - food
      - dish
      - dishes
      - meal
      - meals
      - menu
      - entree
      - entrees
      - appetizer
      - appetizers
      - dessert
      - cuisine
    thresholds:
    - 2.0
    - 2.5
    - 3.0
    - 3.5
    - 4.0
    side_effects: 0.025
    factors:
    - 0.0
    - 0.25
    - 0.5
    - 0.75
    - 1.0
    - 2.0
  table_4:
    concepts:
      paper: Economy
      tuned: price
    examples: 3
fill_mask:
  model:
    name: google-bert/bert-base-uncased
    revision: main
  hub: community-datasets/proto_qa
  revision: main
  split: test
  sentences: null
  recipes:
  - paper
  - tuned
  paraphrases: shipped
  paraphraser:
    name: HuggingFaceTB/SmolLM2-360M-Instruct
    revision: main
    samples: 8
  paper:
    top_k: 100
    distance: 0.45
    alpha: 0.7
    linkage: complete
    normalise: true
  tuned:
    top_k: 100
    distance: 0.75
    encoder:
      name: sentence-transformers/all-MiniLM-L6-v2
      revision: main
  buffer: 0.15
  ratings: []
  word2vec: null
  vectors:
    name: distilbert/distilgpt2
    revision: main
evaluation:
  resamples: 2000
compute:
  device: auto
  precision: auto
  threads: 1
  cache_gigabytes: 4.0
  checkpoint_seconds: 60.0
  memory_mb: 4000
  minutes: 60
  weld_minutes: 120
tracking:
  mode: offline
  project: conceptlayers
  entity: null
  models: false
  timeout_seconds: 20.0
grid: []
