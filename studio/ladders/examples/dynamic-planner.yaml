# The model writes the next step itself, as JSON. That step is checked like any other before it runs.
name: Dynamic planner
description: A planner decides how many researchers to call and what to ask them; a dynamic step carries the plan out.
exit: answer

steps:
  - id: plan
    name: Plan
    timeline: circle
    checkpoint: { heading: Planning }
    fields:
      - { name: Task, type: text, from: input.context }
    systemPrompt: |-
      Decide what researchers should work out before the task is answered, and how many (1 to 5) should try.
      Reply with JSON only, in this shape:
      {"systemPrompt": "an instruction for the researchers", "nodes": 2}

  - id: work
    name: Carry out the plan
    dynamic: true
    timeline: circle
    checkpoint: { heading: Working, nodeHeading: Researcher }
    from: { stepId: plan }
    # Used when the planner's reply holds no JSON.
    fromFallback: '{"systemPrompt": "List three facts that bear on the task.", "nodes": 2}'
    # JSON that is not a valid step is passed over. The default is to abort.
    onInvalid: continue
    # These stay unless the plan brings fields of its own.
    fields:
      - { name: Task, type: text, from: input.context }

  - id: answer
    name: Answer
    timeline: circle
    checkpoint: { heading: Answering }
    fields:
      - { name: Task, type: text, from: input.context }
      - { name: Finding, type: multi_ingest, from: [{ stepId: work }] }
    systemPrompt: Do the task in one short paragraph, using the findings if there are any.
