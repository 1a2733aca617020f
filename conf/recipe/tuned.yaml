# @package recipe.tuned
selection:
  method: greedy
centred: true # concept vectors from content tokens, less the corpus's mean
decoder:
  method: least_squares
  ridge: 1.0e-5
