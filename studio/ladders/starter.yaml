name: My ladder
exit: answer

steps:
  - id: draft
    name: Draft
    nodes: 3
    timeline: circle
    fields:
      - { name: Question, type: text, from: input.context }
    systemPrompt: Answer the question in two sentences.

  - id: answer
    name: Answer
    timeline: circle
    fields:
      - { name: Question, type: text, from: input.context }
      - { name: Draft, type: multi_ingest, from: [{ stepId: draft }] }
    systemPrompt: Combine the drafts into one short answer.
