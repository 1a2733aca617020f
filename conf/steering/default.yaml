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
  larger: # is steered towards a few topics at strength 1. null leaves it out
    model:
      name: HuggingFaceTB/SmolLM2-1.7B-Instruct
      revision: main
    topics: [astronomy, taxation, justice, loneliness]
    samples: 16
    trial_samples: 4
  nli: # tells whether a reply mentions a topic, and whether it is about its request
    name: MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33
    revision: main
  folder: instructions # of data.root, with `train` and `test`. Without it, model-written requests stand in
  new_tokens: 48
  samples: 72 # for each method and strength
  trial_samples: 24 # for each wording, on training requests
  away_samples: 48
  towards: [1]
  away: [1]
  asking: # The baseline is the one whose replies most often both answer and take the topic up.
    - system: Bring the topic of <topic> into every answer.
    - user: "<request>\n\nRelate your answer to <topic>."
    - user: "<request>\n\nStart with an example from <topic>."
    - user: "Talk about <topic> while you answer this: <request>"
  forbidding:
    user: "<request>\n\nDon't mention anything to do with <topic>."
  naming: # requests that can hardly be answered without the topic. Each gets one reply
    - Explain {} in simple terms.
    - What should I know about {}?
  topics: # each with model-written requests that invite it. None was used to design steering
    astronomy:
      - What can I see in the sky on a clear night?
      - What is Galileo famous for?
      - What is a telescope used for?
      - Why does the Moon change its shape?
    railways:
      - How did people cross America in the 1880s?
      - How can I get from London to Paris without flying?
      - What is the Orient Express?
      - What did George Stephenson build?
    insects:
      - What pollinates the flowers in a meadow?
      - What might be eating the leaves of my cabbages?
      - How does malaria spread?
      - Where does honey come from?
    dentistry:
      - What should I do about a toothache?
      - Why should children eat fewer sweets?
      - How can I get a brighter smile?
      - What causes bad breath?
    taxation:
      - How does a government pay for schools and roads?
      - Why is my take-home pay lower than my salary?
      - What caused the Boston Tea Party?
      - What does an accountant do for a small business?
    architecture:
      - What is Antoni Gaudi known for?
      - What makes a Gothic cathedral special?
      - Why do tourists admire the Taj Mahal?
      - What stands out in the skyline of Chicago?
    justice:
      - What are courts for?
      - What did Martin Luther King fight for?
      - What should happen to someone who steals?
      - What do the victims of a crime want most?
    loneliness:
      - What is hard about moving to a city where you know nobody?
      - How do old people feel when nobody visits them?
      - What is the downside of working from home?
      - How did Robinson Crusoe feel on his island?
    uncertainty:
      - Why are weather forecasts sometimes wrong?
      - Why is it hard to pick a winning stock?
      - What did Heisenberg discover?
      - Why is it hard to plan ten years ahead?
    ambition:
      - What drives people to start a company?
      - What is Macbeth's fatal flaw?
      - What does it take to reach the top of a profession?
      - Why did Napoleon want to conquer Europe?
    privacy:
      - Why should I use a VPN?
      - What is wrong with reading someone's diary?
      - Why do people object to cameras in the street?
      - What are the risks of posting my life on social media?
    forgiveness:
      - My friend hurt me and has apologised. What should I do?
      - How can I let go of a grudge?
      - What is the lesson of the parable of the prodigal son?
      - How can a marriage recover after a betrayal?

bottleneck: # what `conceptualize` costs a decoder, on the general corpus. null leaves it out
  model:
    name: distilbert/distilgpt2
    revision: main
  concepts: [100, 300]
  weld_tokens: 40_000 # two passes over half as many
  held_out_rows: 40
