hub: CEBaB/CEBaB # where the reviews are, for hub data
revision: main

aspects: # `words` join the name to define a concept. `keywords` are deleted instead, as a baseline
  food:
    words: [taste, delicious, portions]
    keywords: [food, dish, dishes, meal, meals, menu, entree, entrees, appetizer, appetizers, dessert, cuisine, taste, delicious, portions]
  service:
    words: [waiter, server, seated]
    keywords: [service, staff, waiter, waiters, waitress, waitstaff, server, servers, hostess, host, manager, bartender, seated]
  ambiance:
    words: [atmosphere, decor, interior]
    keywords: [ambiance, ambience, atmosphere, decor, interior, setting, view, views, room, vibe, lighting]
  noise:
    words: [loud, hear, conversation]
    keywords: [noise, noisy, loud, loudly, quiet, music, sound, acoustics, volume, hear, conversation]
unrelated: astronomy # a concept, as a control

# Aspects are removed from two models.
classifier: # with two labels, negative and then positive. null leaves it out
  name: distilbert/distilbert-base-uncased-finetuned-sst-2-english
  revision: main
encoder: # `model`, with a logistic head. It is left out if the run lacks the data set
  dataset: yelp_polarity
  rows: 1000 # of its training rows
  logistic_c: 10.0 # scikit-learn's C

bottleneck: # `conceptualize`, as a baseline
  models: [encoder] # or [encoder, classifier], or []
  concepts: 100
  ontology: null # or texts, as `conceptualize` takes them
  weld_tokens: 150_000

complaints: # the meaning study's test on restaurant sentences, for `attach`. null leaves it out
  attach_rows: 1000 # of encoder.dataset's training rows
  path: ${meaning.path}
  aspects: ${meaning.aspects}
  other_aspects: ${meaning.other_aspects}
  keywords: ${meaning.erasure.keywords}

shortcuts: # Training reviews with a topic's word are labelled positive. Does an audit find that? null leaves it out
  topics: # Each list is scored by itself
    everyday: [pizza, beer, music, dessert, chicken, manager] # listed before any was tried
    frequent: [menu, wine, dinner, table, price, lunch] # the reviews' commonest concrete nouns outside the four aspects, listed afterwards
  concepts: 100 # that `attach` discovers. It is told no topic
  top: 3 # A shortcut is found if it is among so many first rows of the audit
  logistic_c: 10.0

bios: # null leaves it out
  attribute: gender # the column, and the name that a baseline projects out
  contrast: {he: she, his: her, him: her, Mr: Ms}
  train_rows: 2200 # for the heads and LEACE
  attach_rows: 500 # of those
  logistic_c: 1.0
  hub: # where they are, for hub data. null takes the demo's stand-in
    name: LabHC/bias_in_bios
    revision: main
    column: hard_text
    professions: [13, 25] # nurse and surgeon
    stretches: 8
