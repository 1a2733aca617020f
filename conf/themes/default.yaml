# `attach` runs at its defaults, on each corpus's unlabelled training rows. A corpus that the data
# folder lacks is left out. With none, the demo's restaurant sentences stand in.
concepts: 30 # that are discovered

corpora: # Each aspect is a column with people's polarity, empty where it isn't mentioned.
  hotel_reviews:
    title: Hotel reviews
    aspects: [service, location, rooms, food, cleanliness, price]
    measures: [themes, sentiment]
  mams:
    title: Mixed restaurant sentences
    test: validation
    aspects: [food, staff, service, price, ambience, menu, place]
    measures: [sentiment]
  yelp_polarity: {title: Yelp, rows: 1000} # Of the others, at most 2,000 training rows are read.
  banking77: {title: Banking77}
  ag_news: {title: AG News}

themes_an_aspect: 3 # the most themes that may together stand for one of people's aspects
names: 25 # of the commonest themes, which are rated
passages_a_name: 8 # drawn at random, from which a name is rated
trials: 400 # in which the texts are put into groups at random
groups: 4
