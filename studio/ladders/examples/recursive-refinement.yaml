# A step with "recursion" runs the whole ladder again on its own output, and takes the child's answer as its own.
name: Recursive refinement
description: Improves a text, hands the result to a copy of itself to improve again, and proofreads on the way back up.
exit: proofread

knobs:
  depth:
    name: Depth
    type: recursion
    input: slider
    steps:
      - { title: Light, value: 1 }
      - { title: Thorough, value: 2, default: true }
      - { title: Obsessive, value: 4 }

steps:
  - id: critique
    name: Critique
    timeline: circle
    checkpoint: { heading: Refining }
    fields:
      # At the top this is your text. In a child it is the parent's rewrite.
      - { name: Text, type: text, from: input.context }
    systemPrompt: In one sentence, name the change that would improve the text most.

  - id: rewrite
    name: Rewrite
    timeline: circle
    fields:
      - { name: Text, type: text, from: input.context }
      - { name: Change, type: ingest, from: { stepId: critique } }
    systemPrompt: Make the change. Reply with the new text only.
    recursion: { maxDepth: depth }

  - id: proofread
    name: Proofread
    timeline: circle
    checkpoint: { heading: Proofreading }
    fields:
      - { name: Text, type: ingest, from: { stepId: rewrite } }
    systemPrompt: Correct spelling and grammar, and change nothing else. Reply with the text only.
