experiment: laptop
run:
  name: laptop_seeds
studies:
- layers
seed: 0
weld_seed: 0
data:
  source: folder
  root: DIR
  train_rows: auto
  test_rows: auto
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
    rows: auto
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
reader:
  encoder:
    name: sentence-transformers/all-MiniLM-L6-v2
    revision: main
  nli:
    name: MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33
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
  single: 5
  double:
  - 4
  - 5
recipe:
  paper:
    selection:
      threshold: 0.05
      step: 0.01
      method: search
    grounded: false
    calibrated: false
    decoder:
      method: pseudo_inverse
weld:
  paper:
    schedule:
      tokens: null
      epochs: 15
      batch_tokens: null
      batch_texts: 32
      learning_rate: 3.0e-05
      warmup_steps: 500
      weight_decay: 0.01
    general_share: null
    scored_epochs:
    - 1
    - 3
    - 7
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
  precision: bfloat16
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
- weld=laptop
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
  ratings: shipped
  claire_sentences:
    paper: 100
    tuned: null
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
  encoder:
    name: intfloat/e5-small-v2
    revision: main
  judge_rows: 1000
  logistic_c: 0.01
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
    larger:
      name: HuggingFaceTB/SmolLM2-360M-Instruct
      revision: main
    nli:
      name: MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33
      revision: main
    encoder:
      name: sentence-transformers/all-mpnet-base-v2
      revision: main
    folder: instructions
    new_tokens: 48
    samples: 100
    trial_samples: 32
    towards:
    - 0.5
    - 1.0
    - 2.0
    away:
    - 1.0
    - 2.0
    asking:
    - system: Bring the topic of <topic> into every answer.
      user: <request>
    - system: null
      user: '<request>


        Relate your answer to <topic>.'
    - system: null
      user: '<request>


        Start with an example from <topic>.'
    - system: null
      user: 'Talk about <topic> while you answer this: <request>'
    forbidding:
      system: null
      user: '<request>


        Don''t mention anything to do with <topic>.'
    topics:
      cooking:
      - What can I do at home on a rainy Sunday with my flatmates?
      - Name a useful life skill that every student should learn.
      - How can I surprise my mother at home on her birthday?
      - What is Italy best known for?
      - How do families celebrate Thanksgiving?
      sports:
      - What can a teenager do after school to stay fit and make friends?
      - What do people do in a big park on a summer afternoon?
      - What is a good way for children to learn teamwork?
      - Which famous people come from Argentina?
      - What do Americans like to watch on television at the weekend?
      music:
      - How can I liven up a dull party?
      - What is New Orleans famous for?
      - What can I do to pass the time on a long drive?
      - Why is Vienna important in the history of the arts?
      - Which creative hobby could I practise for an hour each evening?
      travel:
      - What should I do with a free year after finishing school?
      - What do people dream of doing once they retire?
      - How can I learn about other cultures?
      - How should a couple celebrate their tenth anniversary?
      - What is the best way to spend two weeks off work?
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
  complaints:
    attach_rows: 1000
    path: null
    aspects:
    - price
    - food
    - service
    - ambience
    other_aspects:
    - anecdotes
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
themes:
  concepts: 30
  corpora:
    hotel_reviews:
      title: Hotel reviews
      test: test
      rows: 2000
      aspects:
      - service
      - location
      - rooms
      - food
      - cleanliness
      - price
      measures:
      - themes
      - sentiment
    mams:
      title: Mixed restaurant sentences
      test: validation
      rows: 2000
      aspects:
      - food
      - staff
      - service
      - price
      - ambience
      - menu
      - place
      measures:
      - sentiment
    yelp_polarity:
      title: Yelp
      test: test
      rows: 1000
      aspects: []
      measures:
      - themes
    banking77:
      title: Banking77
      test: test
      rows: 2000
      aspects: []
      measures:
      - themes
    ag_news:
      title: AG News
      test: test
      rows: 2000
      aspects: []
      measures:
      - themes
  themes_an_aspect: 3
  names: 25
  passages_a_name: 8
  trials: 400
  groups: 4
mentions:
  corpora:
    hotel_reviews:
      title: Hotel reviews
      folder: hotel_reviews
      concepts:
      - service
      - location
      - rooms
      - food
      - cleanliness
      - price
      train: train
      test: test
      joined_by: null
      listed_in: null
      taught: false
    restaurant_aspects:
      title: Restaurant sentences
      folder: restaurant_aspects
      concepts:
      - price
      - food
      - service
      - ambience
      train: train
      test: null
      joined_by: null
      listed_in: null
      taught: true
    hotel_sentences:
      title: Hotel sentences
      folder: hotel_reviews
      concepts:
      - service
      - location
      - rooms
      - food
      - cleanliness
      - price
      train: sentences
      test: test
      joined_by: review
      listed_in: null
      taught: true
    clinc150:
      title: Assistant requests
      folder: clinc150
      concepts:
      - banking
      - credit_cards
      - travel
      - kitchen_and_dining
      - auto_and_commute
      - work
      train: train
      test: validation
      joined_by: null
      listed_in: domain
      taught: false
    go_emotions:
      title: Feelings in comments
      folder: go_emotions
      concepts:
      - anger
      - gratitude
      - sadness
      - joy
      - fear
      - surprise
      train: train
      test: test
      joined_by: null
      listed_in: emotions
      taught: true
  answers:
  - 20
  - 50
  answers_a_round: 5
  nli:
    name: cross-encoder/nli-MiniLM2-L6-H768
    revision: main
  nli_characters: 120000
  intent:
    folder: banking77
    name: asks for a refund
    wanted: request_refund
    unwanted: refund_not_showing_up
    examples: 10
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
    - Economy
    - price
    factors:
    - 0.0
    - 0.25
    - 0.5
    - 0.75
    - 0.9
    - 0.95
    examples: 3
scopes:
- specific
double_tasks: []
controls:
  no_weld: []
  random_concepts: []
  principal_components: []
points:
  1:
    weld_seed: '0'
  2:
    weld_seed: '1'
  3:
    weld_seed: '2'
