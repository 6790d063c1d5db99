# Nodes share one prompt. To run different prompts at the same time, put their steps in a group.
name: Review panel
description: Three reviewers with different concerns read one draft at the same time, and an editor acts on their notes.
exit: edit

steps:
  - id: draft
    name: Draft
    timeline: circle
    checkpoint: { heading: Drafting }
    fields:
      - { name: Request, type: text, from: input.context }
    systemPrompt: Write a short first draft.

  - id: panel
    name: Panel
    type: group
    checkpoint: { heading: Reviewing }
    steps:
      - id: facts
        name: Fact checker
        timeline: circle
        fields:
          - { name: Request, type: text, from: input.context }
          - { name: Draft, type: ingest, from: { stepId: draft } }
        systemPrompt: In one sentence, name the claim in the draft that is most likely to be wrong.
      - id: clarity
        name: Newcomer
        timeline: circle
        fields: "clone:facts" # the same fields as that step
        systemPrompt: In one sentence, say what a newcomer would not understand in the draft.
      - id: gaps
        name: Sceptic
        timeline: circle
        fields: "clone:facts"
        systemPrompt: In one sentence, say what the draft leaves out.

  - id: edit
    name: Editor
    timeline: circle
    checkpoint: { heading: Editing }
    fields:
      - { name: Draft, type: ingest, from: { stepId: draft } }
      # A group has no output of its own: read its steps.
      - { name: Note, type: multi_ingest, from: [{ stepId: facts }, { stepId: clarity }, { stepId: gaps }] }
    systemPrompt: Rewrite the draft so that it meets the notes. Reply with the new text only.
