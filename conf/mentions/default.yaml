# `attach` runs at its defaults, on each corpus's unlabelled training rows, with its concepts' names.
# A corpus that the data folder lacks is left out. With none, the demo's restaurant sentences stand in.
corpora:
  hotel_reviews:
    title: Hotel reviews
    folder: hotel_reviews
    concepts: [service, location, rooms, food, cleanliness, price] # each a column, empty where not mentioned
  restaurant_aspects:
    title: Restaurant sentences
    folder: restaurant_aspects
    test: null # Every third row is held out.
    concepts: [price, food, service, ambience]
    taught: true
  hotel_sentences:
    title: Hotel sentences
    folder: hotel_reviews
    train: sentences
    joined_by: review # The sentences of the test reviews, a third of all, are held out.
    concepts: [service, location, rooms, food, cleanliness, price]
    taught: true
  clinc150:
    title: Assistant requests
    folder: clinc150
    test: validation
    listed_in: domain # one column that names a row's concepts
    concepts: [banking, credit_cards, travel, kitchen_and_dining, auto_and_commute, work]
  go_emotions:
    title: Feelings in comments
    folder: go_emotions
    listed_in: emotions
    concepts: [anger, gratitude, sadness, joy, fear, surprise]
    taught: true

answers: [20, 50] # for each concept, after which a taught model is scored
answers_a_round: 5

nli: # the zero-shot baseline. null leaves it out
  name: cross-encoder/nli-MiniLM2-L6-H768
  revision: main
nli_characters: 120_000 # It is slow, so it reads only the first test rows, up to so many characters.

intent: # one concept that is taught to tell two intents apart. null leaves it out
  folder: banking77
  name: asks for a refund
  wanted: request_refund
  unwanted: refund_not_showing_up
  examples: 10 # of each, from the training rows
