contributions:
  rows: 100 # of each task's test rows
  removed: 5 # concepts, each of which names one word to delete

# The rest needs a sentiment task, and sentences labelled by aspect. null leaves it out.
dataset: yelp_polarity
path: null # SemEval's XML, or a table; null is the data folder's restaurant_aspects/train.*
aspects: [price, food, service, ambience] # columns of that table, and concepts of the model
other_aspects: [anecdotes] # columns alone
unrelated: [astronomy, geology, aviation] # concepts, as controls

erasure:
  keywords: # the aspects to remove, with words to delete instead. The first gets all controls
    price: [price, prices, priced, pricey, overpriced, expensive, inexpensive, cheap, cost, costs, costly, bill, money, value, dollars]
    service: [service, staff, waiter, waiters, waitress, waitstaff, server, servers, hostess, host, manager, bartender]
    food: [food, dish, dishes, meal, meals, menu, entree, entrees, appetizer, appetizers, dessert, cuisine]
  thresholds: [2.0, 2.5, 3.0, 3.5, 4.0] # besides the library's, one of these is chosen on the design half
  side_effects: 0.025 # the most that a chosen threshold may change of the other predictions
  factors: [0.0, 0.25, 0.5, 0.75, 1.0, 2.0]

table_4: # Both recipes attenuate each concept by each factor.
  concepts: [Economy, price] # The claim is judged by the first, which is the paper's
  factors: [0.0, 0.25, 0.5, 0.75, 0.9, 0.95]
  examples: 3
