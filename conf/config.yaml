# Override any key or group: snakemake --cores 8 --config overrides="concepts.count=50 data=[ag_news]"
defaults:
  - _self_
  - data: [ag_news, yelp_polarity, dbpedia_14]
  - model: minilm
  - ontology: default
  - recipe: [paper, tuned]
  - weld: laptop
  - head: mlp
  - meaning: default
  - reading: default
  - counterfactuals: default
  - steering: default
  - fill_mask: bert
  - tracking: offline
  - experiment: laptop
  - sweep: null

run:
  name: ${experiment} # outputs go to results/<name>/

# The papers' studies. Our own are reading, counterfactuals and steering.
studies: [layers, meaning, fill_mask]
scopes: [agnostic, specific] # of the layers study: welded on the general corpus, or on the task too
double_tasks: null # the data sets that get a double model too; null is all
grid: [] # overrides that sweep, as conf/sweep/ has them

seed: 0 # of row sampling, random concepts and the bootstrap
weld_seed: ${seed} # of the order in which a weld meets its texts. Sweep it to see how welds vary

data:
  source: auto # folder, hub or demo; auto is the folder if there is a root, and else the hub
  root: ${oc.env:CONCEPTLAYERS_DATA,null}
  train_rows: null # a random sample of at most so many rows, validation included; null is all
  test_rows: null
  auto_rows: # what `auto` means in those two keys, and in general.rows
    train: 10_000
    test: 7_600
    general: 5_000
    hub: # from the hub, these data sets take as many rows as the run in results/reference had
      ag_news: {train: 9_608, test: 7_600}
      yelp_polarity: {train: 5_696, test: 3_000}
      dbpedia_14: {train: 4_530, test: 2_800}
      wikitext: {train: 2_185}
      bios: {train: 3_832, test: 1_277}
  validation_share: 0.1
  general: # the task-agnostic corpus. With null, there are only task-specific models
    name: wikitext
    hub: Salesforce/wikitext
    subset: wikitext-103-v1
    follows_source: true
    stretches: 10 # a sample from the hub downloads only some rows, evenly from so many stretches
    column: text
    skip: '=.*=' # rows that match in full: WikiText's headings
    rows: null

reader: # what the library reads passages with, in our own studies
  encoder: # for a model that is no sentence encoder itself
    name: sentence-transformers/all-MiniLM-L6-v2
    revision: main
  nli:
    name: MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33
    revision: main

concepts:
  count: 100
  context_tokens: 200_000 # of the training texts, to measure variances on; null is all

cuts: # 5 is the cut between blocks 5 and 6
  single: 5
  double: [4, 5] # null for no double models

controls: # each changes one thing in a task-specific, single-layer model
  no_weld: [paper, tuned]
  random_concepts: [paper, tuned]
  principal_components: [tuned]

evaluation:
  resamples: 2000

compute:
  device: auto # or cpu, cuda, cuda:1, mps
  precision: auto # or float32, bfloat16
  threads: 1 # for each job: jobs side by side use cores better than one wide job
  jobs_per_gpu: 2 # local jobs that share the GPU at a time; each takes some of its memory
  cache_gigabytes: 4 # of hidden states for each data set; texts past it are streamed
  checkpoint_seconds: 60 # between the states from which a killed weld resumes
  memory_mb: 4000 # this and the next two are what a job reserves on a cluster
  minutes: 60
  weld_minutes: 120
  gpu_partition: null # Slurm's partition for the jobs that ask for a GPU
