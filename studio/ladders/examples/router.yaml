# Spend little on easy questions, and hand hard ones to another ladder. Its answer becomes this run's answer.
name: Router
description: Sorts questions into easy and hard, answers the easy ones in one call, and hands the rest to Best of N.
exit: answer

steps:
  - id: sort
    name: Sort
    timeline: circle
    checkpoint: { heading: Routing }
    fields:
      - { name: Question, type: text, from: input.context }
    temperature: 0 # add "model:" here to sort with a cheaper one
    systemPrompt: Is the question easy or hard to answer well? Reply with one word, easy or hard.
    if:
      matches: '(?i)\bhard\b'
      else: { jump: { stepId: answer } }

  # The next ladder gets the output of the step that hands off as its input, so this step repeats the question.
  - id: restate
    name: Pass on
    type: code
    timeline: circle
    checkpoint: { heading: Handing off }
    fields:
      - { name: Question, type: text, from: input.context }
    code: fields["Question"]
    then: { jump: { ladderId: local/best-of-n } }

  - id: answer
    name: Quick answer
    timeline: circle
    checkpoint: { heading: Answering }
    fields:
      - { name: Question, type: text, from: input.context }
    systemPrompt: Answer in one or two sentences.
