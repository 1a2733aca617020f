experiment: laptop
run:
  name: laptop_cut
studies:
- layers
- meaning
seed: 0
data:
  source: folder
  root: DIR
  train_rows: 2000
  test_rows: 1000
  auto_rows:
    train: 10000
    test: 7600
    general: 5000
    hub:
      ag_news:
        train: 9608
        test: 7600
      yelp_polarity:
        train: 5696
        test: 3000
      dbpedia_14:
        train: 4530
        test: 2800
      wikitext:
        train: 2185
      banking77:
        train: 7003
        test: 3000
      bios:
        train: 3832
        test: 1277
  validation_share: 0.1
  general:
    hub: Salesforce/wikitext
    subset: wikitext-103-v1
    revision: main
    column: text
    follows_source: true
    stretches: 10
    name: wikitext
    skip: =.*=
    rows: 100
  tasks:
    ag_news:
      hub: fancyzhx/ag_news
      subset: null
      revision: main
      column: text
      follows_source: true
      stretches: 10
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
model:
  name: sentence-transformers/all-MiniLM-L6-v2
  revision: main
ontology:
  source: auto
  for_hub_data: demo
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
  single: 1
  double: null
recipe:
  tuned:
    selection:
      shortlist: 3.0
      method: greedy
    grounded: true
    calibrated: true
    decoder:
      ridge: 1.0e-05
      method: least_squares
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
    scored_epochs: []
  tuned:
    schedule:
      tokens: 100000
      epochs: null
      batch_tokens: 1024
      batch_texts: null
      learning_rate: 0.001
      warmup_steps: 20
      weight_decay: 0.0
    general_share: 0.05
    scored_epochs: []
head:
  hidden: 128
  dropout: 0.2
  learning_rate: 0.001
  batch_size: 128
  patience: 5
  max_epochs: 500
  seeds: 3
evaluation:
  resamples: 2000
compute:
  device: auto
  precision: auto
  threads: 1
  jobs_per_gpu: 2
  cache_gigabytes: 4.0
  checkpoint_seconds: 60.0
  memory_mb: 4000
  minutes: 60
  weld_minutes: 120
  gpu_partition: null
tracking:
  mode: offline
  project: conceptlayers
  entity: null
  models: false
  timeout_seconds: 20.0
grid:
- cuts.single=range(1,6)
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
steering:
  model:
    name: HuggingFaceTB/SmolLM2-135M
    revision: main
  scorer:
    name: distilbert/distilgpt2
    revision: main
  datasets: null
  max_classes: null
  attach_rows: 300
  logistic_c: 10.0
  sampling:
    new_tokens: 32
    top_k: 20
    temperature: 0.8
  samples: 128
  prompt: 'An article about {}.


    '
  openings:
  - Not long ago,
  - As everyone knows,
  - The first thing to say is that
  - On Tuesday, the
  - For many years,
  - What happened next was
  - In the end, the
  - There is a
  - Few people realize that
  - At the time, the
  - It was announced that
  - The story begins with
  - Earlier this week,
  - To understand this,
  - After a while, the
  - The main reason is
  - We recently learned that
  - Among the best known is
  - By the following spring,
  - The name refers to
  - Nobody expected the
  - Over the past decade,
  - A good example is
  - So far, the
  - When it first appeared,
  - Meanwhile, a
  - It is often said that
  - Today we look at
  - In other words,
  - The latest
  - Its history goes back to
  - Some time later,
  focus: ag_news
  curve:
    samples: 64
    strengths:
      main:
      - 0.5
      - 2.0
      class_means:
      - 1.0
      random:
      - 1.0
  away:
    samples: 96
    words: 10
  chat:
    model:
      name: HuggingFaceTB/SmolLM2-135M-Instruct
      revision: main
    encoder:
      name: sentence-transformers/all-mpnet-base-v2
      revision: main
    samples: 32
    asking: Bring the topic of {} into every answer.
    forbidding: Never mention anything to do with {}.
    questions:
    - How can I get better at planning ahead?
    - What makes a good leader?
    - Why do people make mistakes?
    - Give me an idea for the weekend.
    - What is worth learning this year?
    - How do I start a conversation with a stranger?
    - Why is patience important?
    - Suggest a title for my essay.
    topical_questions:
      World:
      - Why do countries go to war?
      - What happens after a disputed election?
      Sports:
      - How does a team win a championship?
      - What happens in the last minutes of a close game?
      Business:
      - Why do share prices fall?
      - How does a company raise its profits?
      Science and technology:
      - How does a computer virus spread?
      - Why do we send probes into space?
  bottleneck:
    model:
      name: distilbert/distilgpt2
      revision: main
    concepts:
    - 100
    - 300
    weld_tokens: 40000
    held_out_rows: 40
discovery:
  tasks:
  - ag_news
  - dbpedia_14
  intents:
    hub: mteb/banking77
    subset: null
    revision: main
    column: text
    follows_source: true
    stretches: null
    title: Banking77
    label: intent
    path: null
    test_path: null
    test_share: 0.2
    test_split: test
    from_root: true
    initial: []
    classes: null
    name: banking77
    hub_label: label_text
  others:
    models:
    - name: distilbert/distilbert-base-uncased-finetuned-sst-2-english
      revision: main
    - name: answerdotai/ModernBERT-base
      revision: main
    train_rows: 2000
    test_rows: 1000
counterfactuals:
  hub: CEBaB/CEBaB
  revision: main
  aspects:
    food:
      words:
      - taste
      - delicious
      - portions
      keywords:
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
      - taste
      - delicious
      - portions
    service:
      words:
      - waiter
      - server
      - seated
      keywords:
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
      - seated
    ambiance:
      words:
      - atmosphere
      - decor
      - interior
      keywords:
      - ambiance
      - ambience
      - atmosphere
      - decor
      - interior
      - setting
      - view
      - views
      - room
      - vibe
      - lighting
    noise:
      words:
      - loud
      - hear
      - conversation
      keywords:
      - noise
      - noisy
      - loud
      - loudly
      - quiet
      - music
      - sound
      - acoustics
      - volume
      - hear
      - conversation
  unrelated: astronomy
  classifier:
    name: distilbert/distilbert-base-uncased-finetuned-sst-2-english
    revision: main
  encoder:
    dataset: yelp_polarity
    rows: 1000
    logistic_c: 10.0
  bottleneck:
    models:
    - encoder
    concepts: 100
    ontology: null
    weld_tokens: 150000
  bios:
    attribute: gender
    contrast:
      he: she
      his: her
      him: her
      Mr: Ms
    train_rows: 2200
    attach_rows: 500
    logistic_c: 1.0
    hub:
      name: LabHC/bias_in_bios
      revision: main
      column: hard_text
      professions:
      - '13'
      - '25'
      stretches: 8
meaning:
  contributions:
    rows: 20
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
  attach_rows: 1000
  table_4:
    concepts:
      paper: Economy
      tuned: price
    examples: 3
    alone: false
scopes:
- specific
controls:
  no_weld: []
  random_concepts: []
  principal_components: []
points:
  1:
    cuts.single: '1'
  2:
    cuts.single: '2'
  3:
    cuts.single: '3'
  4:
    cuts.single: '4'
  5:
    cuts.single: '5'
