# A ladder is a list of steps, run in order. Every key is explained in the Manual, under Language.
name: My ladder
exit: answer # the step whose output is the ladder's answer

steps:
  - id: draft
    name: Draft
    nodes: 3 # three calls to the model, side by side
    timeline: circle # show this step on the run's timeline
    # The prompt is the fields, then systemPrompt. input.context is the run's input.
    fields:
      - { name: Question, type: text, from: input.context }
    systemPrompt: Answer the question in two sentences.
    # A gate prunes each node whose output fails its test: here, each draft over 600 characters.
    if:
      matches: '(?s)^.{1,600}$'
      else: continue # go on even if every draft is pruned

  - id: answer
    name: Answer
    timeline: circle
    fields:
      - { name: Question, type: text, from: input.context }
      # Every draft that passed the gate.
      - { name: Draft, type: multi_ingest, from: [{ stepId: draft }] }
    systemPrompt: Combine the drafts into one short answer.
