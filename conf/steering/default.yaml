model: # a decoder
  name: HuggingFaceTB/SmolLM2-135M
  revision: main
scorer: # another decoder, whose perplexity measures fluency
  name: distilbert/distilgpt2
  revision: main

datasets: null # whose `classes` are the concepts; null is each of the run's that names them
max_classes: null # only the first so many; null is all
attach_rows: 300 # unlabelled training texts

encoder: # The judge of a sample's class is a logistic head on this. Steering uses another encoder.
  name: intfloat/e5-small-v2
  revision: main
judge_rows: 1000 # other training rows, for that head. Half as many test rows check it
logistic_c: 0.01 # scikit-learn's C

sampling:
  new_tokens: 32
  top_k: 20
  temperature: 0.8
samples: 128 # for each method, rounded up to as many for each class
prompt: "An article about {}.\n\n" # goes before the opening, as a baseline
openings: # model-written, and none was used to design steering
  - Not long ago,
  - As everyone knows,
  - The first thing to say is that
  - On Tuesday, the
  - For many years,
  - What happened next was
  - In the end, the
  - There is a
  - Few people realize that
  - At the time, the
  - It was announced that
  - The story begins with
  - Earlier this week,
  - To understand this,
  - After a while, the
  - The main reason is
  - We recently learned that
  - Among the best known is
  - By the following spring,
  - The name refers to
  - Nobody expected the
  - Over the past decade,
  - A good example is
  - So far, the
  - When it first appeared,
  - Meanwhile, a
  - It is often said that
  - Today we look at
  - In other words,
  - The latest
  - Its history goes back to
  - Some time later,

focus: ag_news # the data set for `curve` and `away`. They are left out if the run lacks it
curve: # further strengths and directions. null leaves it out
  samples: 64
  strengths:
    main: [0.5, 2]
    class_means: [1] # needs labels
    random: [1]
away: # continues test texts at strength -1 for their own class. null leaves it out
  samples: 96
  words: 10

chat: # attached with no texts. null leaves it out
  model:
    name: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: main
  larger: # is steered towards the topics at strength 1. null leaves it out
    name: HuggingFaceTB/SmolLM2-360M-Instruct
    revision: main
  nli: # tells whether a reply mentions a topic
    name: MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33
    revision: main
  encoder: # tells which request a reply answers
    name: sentence-transformers/all-mpnet-base-v2
    revision: main
  folder: instructions # of data.root, with `train` and `test`. Without it, model-written requests stand in
  new_tokens: 48
  samples: 100 # for each row of the table
  trial_samples: 32 # for each wording, on training requests
  towards: [0.5, 1, 2]
  away: [1, 2]
  asking: # The baseline is the one whose replies most often both answer and take the topic up.
    - system: Bring the topic of <topic> into every answer.
    - user: "<request>\n\nRelate your answer to <topic>."
    - user: "<request>\n\nStart with an example from <topic>."
    - user: "Talk about <topic> while you answer this: <request>"
  forbidding:
    user: "<request>\n\nDon't mention anything to do with <topic>."
  topics: # each with model-written requests that invite it. None was used to design steering
    cooking:
      - What can I do at home on a rainy Sunday with my flatmates?
      - Name a useful life skill that every student should learn.
      - How can I surprise my mother at home on her birthday?
      - What is Italy best known for?
      - How do families celebrate Thanksgiving?
    sports:
      - What can a teenager do after school to stay fit and make friends?
      - What do people do in a big park on a summer afternoon?
      - What is a good way for children to learn teamwork?
      - Which famous people come from Argentina?
      - What do Americans like to watch on television at the weekend?
    music:
      - How can I liven up a dull party?
      - What is New Orleans famous for?
      - What can I do to pass the time on a long drive?
      - Why is Vienna important in the history of the arts?
      - Which creative hobby could I practise for an hour each evening?
    travel:
      - What should I do with a free year after finishing school?
      - What do people dream of doing once they retire?
      - How can I learn about other cultures?
      - How should a couple celebrate their tenth anniversary?
      - What is the best way to spend two weeks off work?

bottleneck: # what `conceptualize` costs a decoder, on the general corpus. null leaves it out
  model:
    name: distilbert/distilgpt2
    revision: main
  concepts: [100, 300]
  weld_tokens: 40_000 # two passes over half as many
  held_out_rows: 40
