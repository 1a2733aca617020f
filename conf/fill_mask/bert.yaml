model: # any masked LM
  name: google-bert/bert-base-uncased
  revision: main
hub: community-datasets/proto_qa # where the answers are, for hub data
revision: main
split: test # or development: choose settings there
sentences: null # only so many of each data set
recipes: [paper, tuned]

paraphrases: shipped # or generate, none, or a JSON file
paraphraser:
  name: HuggingFaceTB/SmolLM2-360M-Instruct
  revision: main
  samples: 8

paper:
  top_k: 100
  distance: 0.45
  alpha: 0.7
  linkage: complete
  normalise: true # distances over the largest, as in the authors' code
tuned:
  encoder:
    name: sentence-transformers/all-MiniLM-L6-v2
    revision: main
  top_k: 100
  distance: 0.75

buffer: 0.15 # the middle of both rankings, in which nothing is disputed
ratings: shipped # which are model-labelled; or a list of filled sheets, or [] to judge by the answers
claire_sentences: # only the shortest so many, if data.root has claire/dev; null is all
  paper: 100 # Each takes a pass through the model for each of 100 words.
  tuned: null
word2vec: null # a file of word vectors for coherence; else this model's input embeddings:
vectors:
  name: distilbert/distilgpt2
  revision: main
