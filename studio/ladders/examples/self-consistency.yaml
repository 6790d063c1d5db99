# Solve the problem several times, and take the answer that comes up most. Counting the votes needs no model.
name: Self-consistency
description: Works a problem through several times, picks out each final number, and takes a majority vote in code.
exit: vote

knobs:
  tries: { name: Tries, type: nodes, input: numerical, default: 5, min: 1, max: 15 }

steps:
  - id: solve
    name: Solve
    nodes: tries
    temperature: 0.8 # so that the tries differ
    timeline: circle
    checkpoint: { heading: Solving, nodeHeading: Try }
    fields:
      - { name: Problem, type: text, from: input.context }
    systemPrompt: Work it out step by step, briefly. End with the final number.

  - id: vote
    name: Vote
    type: code
    timeline: circle
    checkpoint: { heading: Voting }
    fields:
      # The last number in each try. A try with none is left out.
      - { name: Answers, type: multi_ingest, from: [{ stepId: solve }], extract: '-?\d[\d,]*(?:\.\d+)?' }
    code: |
      from collections import Counter
      votes = Counter([answer.replace(",", "") for answer in fields["Answers"]])
      print("Votes:", dict(votes))
      votes.most_common(1)[0][0] if votes else "No try ended with a number."
