# The studio starts this with one click. `ladder-studio eval` takes it as it is.
name: Does voting help?
dataset: word-problems.csv
ladder: ../../ladders/examples/self-consistency.yaml
input: question
maxTokens: 160
variants:
  - { name: 1 try, knobs: { tries: 1 } }
  - { name: 3 tries, knobs: { tries: 3 } }
  - { name: 5 tries, knobs: { tries: 5 } }
scorers:
  # The last number, so that the funnel can score each try as well as the vote.
  - { name: correct, extract: '-?\d[\d,]*(?:\.\d+)?', sameNumber: { column: answer } }
maxSpend: 1
