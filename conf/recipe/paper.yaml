# @package recipe.paper
selection: # Algorithm 1
  method: search
  threshold: 0.05
  step: 0.01
grounded: false
calibrated: false
decoder:
  method: pseudo_inverse
