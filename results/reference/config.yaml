experiment: laptop
run:
  name: real
studies:
- layers
- meaning
- fill_mask
- reading
- counterfactuals
- steering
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
    yelp_polarity:
      hub: fancyzhx/yelp_polarity
      subset: null
      revision: main
      column: text
      follows_source: true
      stretches: 10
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
      stretches: 14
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
  precision: float32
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
grid: []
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
      model:
        name: HuggingFaceTB/SmolLM2-1.7B-Instruct
        revision: main
      topics:
      - astronomy
      - taxation
      - justice
      - loneliness
      samples: 16
      trial_samples: 4
    nli:
      name: MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33
      revision: main
    folder: instructions
    new_tokens: 48
    samples: 72
    trial_samples: 24
    away_samples: 48
    towards:
    - 1.0
    away:
    - 1.0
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
    naming:
    - Explain {} in simple terms.
    - What should I know about {}?
    topics:
      astronomy:
      - What can I see in the sky on a clear night?
      - What is Galileo famous for?
      - What is a telescope used for?
      - Why does the Moon change its shape?
      railways:
      - How did people cross America in the 1880s?
      - How can I get from London to Paris without flying?
      - What is the Orient Express?
      - What did George Stephenson build?
      insects:
      - What pollinates the flowers in a meadow?
      - What might be eating the leaves of my cabbages?
      - How does malaria spread?
      - Where does honey come from?
      dentistry:
      - What should I do about a toothache?
      - Why should children eat fewer sweets?
      - How can I get a brighter smile?
      - What causes bad breath?
      taxation:
      - How does a government pay for schools and roads?
      - Why is my take-home pay lower than my salary?
      - What caused the Boston Tea Party?
      - What does an accountant do for a small business?
      architecture:
      - What is Antoni Gaudi known for?
      - What makes a Gothic cathedral special?
      - Why do tourists admire the Taj Mahal?
      - What stands out in the skyline of Chicago?
      justice:
      - What are courts for?
      - What did Martin Luther King fight for?
      - What should happen to someone who steals?
      - What do the victims of a crime want most?
      loneliness:
      - What is hard about moving to a city where you know nobody?
      - How do old people feel when nobody visits them?
      - What is the downside of working from home?
      - How did Robinson Crusoe feel on his island?
      uncertainty:
      - Why are weather forecasts sometimes wrong?
      - Why is it hard to pick a winning stock?
      - What did Heisenberg discover?
      - Why is it hard to plan ten years ahead?
      ambition:
      - What drives people to start a company?
      - What is Macbeth's fatal flaw?
      - What does it take to reach the top of a profession?
      - Why did Napoleon want to conquer Europe?
      privacy:
      - Why should I use a VPN?
      - What is wrong with reading someone's diary?
      - Why do people object to cameras in the street?
      - What are the risks of posting my life on social media?
      forgiveness:
      - My friend hurt me and has apologised. What should I do?
      - How can I let go of a grudge?
      - What is the lesson of the parable of the prodigal son?
      - How can a marriage recover after a betrayal?
  bottleneck:
    model:
      name: distilbert/distilgpt2
      revision: main
    concepts:
    - 100
    - 300
    weld_tokens: 40000
    held_out_rows: 40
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
  shortcuts:
    topics:
      everyday:
      - pizza
      - beer
      - music
      - dessert
      - chicken
      - manager
      frequent:
      - menu
      - wine
      - dinner
      - table
      - price
      - lunch
    concepts: 100
    top: 3
    logistic_c: 10.0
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
reading:
  sets:
    hotel_reviews:
      title: Hotel reviews
      folder: null
      train: train
      test: test
      joined_by: null
      rows: 2000
      concepts:
      - service
      - location
      - rooms
      - food
      - cleanliness
      - price
      listed_in: null
      opinions: {}
      paired: false
      label: null
      measures:
      - tags
      - themes
      - sentiment
    restaurant_aspects:
      title: Restaurant sentences
      folder: null
      train: train
      test: null
      joined_by: null
      rows: 2000
      concepts:
      - price
      - food
      - service
      - ambience
      listed_in: null
      opinions: {}
      paired: false
      label: null
      measures:
      - tags
      - setfit
    hotel_sentences:
      title: Hotel sentences
      folder: hotel_reviews
      train: sentences
      test: test
      joined_by: review
      rows: 2000
      concepts:
      - service
      - location
      - rooms
      - food
      - cleanliness
      - price
      listed_in: null
      opinions: {}
      paired: false
      label: null
      measures:
      - tags
    clinc150:
      title: Assistant requests
      folder: null
      train: train
      test: validation
      joined_by: null
      rows: 2000
      concepts:
      - banking
      - credit_cards
      - travel
      - kitchen_and_dining
      - auto_and_commute
      - work
      listed_in: domain
      opinions: {}
      paired: false
      label: null
      measures:
      - tags
    go_emotions:
      title: Feelings in comments
      folder: null
      train: train
      test: test
      joined_by: null
      rows: 2000
      concepts:
      - anger
      - gratitude
      - sadness
      - joy
      - fear
      - surprise
      listed_in: emotions
      opinions: {}
      paired: false
      label: null
      measures:
      - tags
    laptop_aspects:
      title: Laptop sentences
      folder: null
      train: train
      test: test
      joined_by: null
      rows: 2000
      concepts:
      - battery
      - screen
      - keyboard
      - customer support
      - price
      - portability
      - operating system
      - storage
      - shipping
      - ports
      listed_in: null
      opinions: {}
      paired: false
      label: null
      measures:
      - tags
      - themes
    bank_requests:
      title: Bank requests
      folder: null
      train: train
      test: test
      joined_by: null
      rows: 2000
      concepts:
      - something is not working
      - wants to cancel something
      - wants to change something
      - asks why
      - asks how long it takes
      - lost or stolen
      - fees or interest
      - international
      - limits
      - mortgage
      - refund
      - appointment
      listed_in: null
      opinions: {}
      paired: false
      label: null
      measures:
      - tags
    forum_suggestions:
      title: Forum suggestions
      folder: null
      train: train
      test: test
      joined_by: null
      rows: 2000
      concepts:
      - makes a suggestion
      listed_in: null
      opinions: {}
      paired: false
      label: null
      measures:
      - tags
      - setfit
    restaurant_opinions:
      title: Opinions of restaurants
      folder: restaurant_aspects
      train: train
      test: null
      joined_by: null
      rows: 2000
      concepts: []
      listed_in: null
      opinions:
        price: The price is
        food: The food is
        service: The service is
        ambience: The ambience is
      paired: false
      label: null
      measures:
      - tags
    hotel_opinions:
      title: Opinions of hotels
      folder: hotel_reviews
      train: sentences
      test: test
      joined_by: review
      rows: 2000
      concepts: []
      listed_in: null
      opinions:
        service: The service is
        location: The location is
        rooms: The rooms are
        food: The food is
        cleanliness: The cleanliness is
        price: The price is
      paired: false
      label: null
      measures:
      - tags
    key_points:
      title: Key points of arguments
      folder: null
      train: train
      test: validation
      joined_by: null
      rows: 2000
      concepts: []
      listed_in: null
      opinions: {}
      paired: true
      label: null
      measures:
      - tags
    mams:
      title: Mixed restaurant sentences
      folder: null
      train: train
      test: validation
      joined_by: null
      rows: 2000
      concepts:
      - food
      - staff
      - service
      - price
      - ambience
      - menu
      - place
      listed_in: null
      opinions: {}
      paired: false
      label: null
      measures:
      - sentiment
    yelp_polarity:
      title: Yelp
      folder: null
      train: train
      test: test
      joined_by: null
      rows: 1000
      concepts: []
      listed_in: null
      opinions: {}
      paired: false
      label: null
      measures:
      - themes
      - planted
    banking77:
      title: Banking77
      folder: null
      train: train
      test: test
      joined_by: null
      rows: 2000
      concepts: []
      listed_in: null
      opinions: {}
      paired: false
      label: intent
      measures:
      - themes
      - classes
    ag_news:
      title: AG News
      folder: null
      train: train
      test: test
      joined_by: null
      rows: 2000
      concepts: []
      listed_in: null
      opinions: {}
      paired: false
      label: label
      measures:
      - themes
      - classes
  answers: 50
  answers_a_round: 10
  check_answers: 100
  check_trials: 20
  themes: 30
  themes_an_aspect: 3
  names: 25
  points: 10
  planted:
  - The air conditioning was not working.
  - It was far too hot inside, with no air conditioning.
  - Their AC was broken.
  - The air conditioner had broken down.
  - They really need to fix the air conditioning.
  - The cooling system was out of order.
  passages_a_name: 10
  trials: 400
  groups: 4
  class_concepts: 100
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
- agnostic
- specific
double_tasks: null
controls:
  no_weld:
  - paper
  - tuned
  random_concepts:
  - paper
  - tuned
  principal_components:
  - tuned
