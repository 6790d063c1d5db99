# Write several candidates, score each one, and build the answer from those that score well.
name: Best of N
description: Writes several candidates, has a judge score each, and merges those that pass the gate.
exit: answer

knobs:
  width: { name: Candidates, type: nodes, input: numerical, default: 4, min: 2, max: 9 }

steps:
  - id: draft
    name: Draft
    nodes: width
    timeline: circle
    checkpoint: { heading: Drafting, nodeHeading: Candidate }
    fields:
      - { name: Question, type: text, from: input.context }
    systemPrompt: Answer the question in one short paragraph.

  - id: judge
    name: Judge
    nodes: width
    timeline: circle
    checkpoint: { heading: Judging, nodeHeading: Score }
    fields:
      - { name: Question, type: text, from: input.context }
      # Judge 2 reads candidate 2, and so on.
      - { name: Candidate, type: ingest, from: { stepId: draft, nodeRef: current } }
    systemPrompt: Score the candidate from 1 (wrong) to 5 (right and clear). Reply with one digit and nothing else.
    # "extract" tests the last digit, so "Score: 4" passes too.
    # Without "else", a round in which every candidate fails would abort the run.
    if: { extract: '(\d)(?:/5)?', integerRange: [4, 5], else: continue }

  - id: answer
    name: Answer
    timeline: circle
    checkpoint: { heading: Answering }
    fields:
      - { name: Question, type: text, from: input.context }
      # Only the candidates whose scores passed.
      - { name: Finalist, type: multi_ingest, from: [{ stepId: draft, survivorsOf: judge }] }
    systemPrompt: Answer the question, drawing on the finalists if there are any.
