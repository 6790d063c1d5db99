# Try, criticise, write down the lesson, try again. The lessons are still there in the next run.
name: Reflexion
description: Attempts the task, keeps a lesson from each critique in a slate, and tries again with what it has learnt.
exit: attempt

knobs:
  rounds: { name: Rounds, type: loops, input: numerical, default: 2, min: 1, max: 5 }

slates:
  - title: Memory
    folders:
      - name: lessons
        tokenLimit: 300 # past this, the oldest lines go
        files:
          - { name: lessons.md, init: blank }

steps:
  - id: attempt
    name: Attempt
    timeline: circle
    checkpoint: { heading: Attempting }
    fields:
      - { name: Task, type: text, from: input.context }
      - name: Lessons
        type: slateRead
        from: { slate: Memory, folder: lessons, file: lessons.md }
        fallback: None yet.
      - { name: Last attempt, type: ingest, from: { stepId: attempt, loopRef: previous }, fallback: None yet. }
    systemPrompt: Do the task in one short paragraph. Apply the lessons.

  - id: reflect
    name: Reflect
    timeline: circle
    checkpoint: { heading: Reflecting }
    fields:
      - { name: Task, type: text, from: input.context }
      - { name: Attempt, type: ingest, from: { stepId: attempt } }
    systemPrompt: >-
      Find the attempt's worst weakness and turn it into advice that would help with other tasks too.
      Reply with JSON only: {"lesson": "one sentence"}
    # A reply that does not match writes nothing, and the run goes on.
    slateWrite:
      to: { slate: Memory, folder: lessons }
      match: { type: object, required: [lesson], properties: { lesson: { type: string } } }
      field: lesson
      on: append
