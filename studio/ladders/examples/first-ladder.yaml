# Start here. A ladder is a list of steps, and each step calls the model once for each of its nodes.
# Try this: set a breakpoint on "answer", run, edit rules.md while the run is paused, and resume.
name: First ladder
description: Finds the topic, writes three drafts at once, prunes the long ones, and answers under house rules you can edit.
exit: answer

# A slate is memory that outlives a run. You can edit its files; this folder is closed to the ladder's own writes.
slates:
  - title: Notes
    folders:
      - name: house
        access: read
        tokenLimit: 200
        files:
          - { name: rules.md, init: Use plain words. Write two sentences at most. }

steps:
  - id: topic
    name: Find the topic
    timeline: init
    fields:
      - { name: Question, type: text, from: input.context }
    systemPrompt: Which school subject does this belong to? Reply with one word.

  - id: draft
    name: Draft
    nodes: 3 # three calls, side by side
    timeline: circle
    checkpoint: { heading: Drafting, nodeHeading: Draft }
    fields:
      - { name: Topic, type: ingest, from: { stepId: topic } }
      - { name: Question, type: text, from: input.context }
    systemPrompt: Answer the question in one short sentence.
    # The gate prunes every draft over 240 characters. If that leaves none, the run goes on without drafts.
    if:
      matches: '(?s)^.{1,240}$'
      else: continue

  - id: answer
    name: Answer
    timeline: circle
    checkpoint: { heading: Answering }
    fields:
      - { name: Note, type: multi_ingest, from: [{ stepId: draft }] } # survivors only
      - { name: Question, type: text, from: input.context }
      - { name: House rules, type: slateRead, from: { slate: Notes, folder: house, file: rules.md } }
    systemPrompt: Reply to the question in one or two sentences, in the style that the house rules ask for.
