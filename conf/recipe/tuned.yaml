# @package recipe.tuned
selection:
  method: greedy
  shortlist: 3 # times concepts.count: so many of the candidates most present in the corpus compete
grounded: true # concept vectors by regression on the corpus, and not a name's own state
calibrated: true # scores in standard deviations and a gated intervention, and not cosines
decoder:
  method: least_squares
  ridge: 1.0e-5
