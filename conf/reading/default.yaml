# A tagger is fitted at its defaults, on each set's unlabelled training rows. A set that the data
# folder lacks is left out. With no folder, those that the demo has stand in.
sets:
  hotel_reviews:
    title: Hotel reviews
    concepts: [service, location, rooms, food, cleanliness, price] # columns, empty where not mentioned
    measures: [tags, themes, sentiment]
  restaurant_aspects:
    title: Restaurant sentences
    test: null # Every third row is held out.
    concepts: [price, food, service, ambience]
    measures: [tags, setfit] # SetFit gets the same answers, if it is installed.
  hotel_sentences:
    title: Hotel sentences
    folder: hotel_reviews # By default, a set's folder has its name.
    train: sentences
    joined_by: review # The sentences of the test reviews, a third of all, are held out.
    concepts: [service, location, rooms, food, cleanliness, price]
  clinc150:
    title: Assistant requests
    test: validation
    listed_in: domain # one column that names a row's concepts
    concepts: [banking, credit_cards, travel, kitchen_and_dining, auto_and_commute, work]
  go_emotions:
    title: Feelings in comments
    listed_in: emotions
    concepts: [anger, gratitude, sadness, joy, fear, surprise]
  laptop_aspects:
    title: Laptop sentences
    concepts: [battery, screen, keyboard, customer support, price, portability, operating system,
      storage, shipping, ports]
    measures: [tags, themes]
  bank_requests:
    title: Bank requests
    concepts: [something is not working, wants to cancel something, wants to change something,
      asks why, asks how long it takes, lost or stolen, fees or interest, international, limits,
      mortgage, refund, appointment]
  forum_suggestions:
    title: Forum suggestions
    concepts: [makes a suggestion]
    measures: [tags, setfit]
  restaurant_opinions:
    title: Opinions of restaurants
    folder: restaurant_aspects
    test: null
    opinions: # Each column gives two statements, which end in "good" and in "bad".
      {price: The price is, food: The food is, service: The service is, ambience: The ambience is}
  hotel_opinions:
    title: Opinions of hotels
    folder: hotel_reviews
    train: sentences
    joined_by: review
    opinions: {service: The service is, location: The location is, rooms: The rooms are,
      food: The food is, cleanliness: The cleanliness is, price: The price is}
  key_points:
    title: Key points of arguments
    test: validation
    paired: true # Rows pair a text with a key_point. Each topic gets a tagger of its own.
  mams:
    title: Mixed restaurant sentences
    test: validation
    concepts: [food, staff, service, price, ambience, menu, place]
    measures: [sentiment]
  yelp_polarity: {title: Yelp, rows: 1000, measures: [themes, planted]}
  banking77: {title: Banking77, label: intent, measures: [themes, classes]}
  ag_news: {title: AG News, label: label, measures: [themes, classes]}

answers: 50 # of people's, for each concept, after which a taught tagger is scored
answers_a_round: 10
check_answers: 100 # of people's, in a simulated check of a concept
check_trials: 20 # such checks, for each concept

themes: 30 # that are discovered
themes_an_aspect: 3 # the most themes that may together stand for one of people's aspects
names: 25 # of the commonest themes, which are rated
points: 10 # of the commonest complaints, likewise
passages_a_name: 10 # drawn at random, from which a name or a point is rated
planted: # Model-written wordings of one complaint, which is added to a twentieth of the texts.
  - The air conditioning was not working.
  - It was far too hot inside, with no air conditioning.
  - Their AC was broken.
  - The air conditioner had broken down.
  - They really need to fix the air conditioning.
  - The cooling system was out of order.
trials: 400 # in which the texts are put into groups at random
groups: 4
class_concepts: 100 # that are discovered to predict a set's `label`
