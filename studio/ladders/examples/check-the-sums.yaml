# The model runs its arithmetic in the Python sandbox before it answers. This works on any model, with no set-up.
name: Check the sums
description: Has the model do its arithmetic in sandboxed Python, and answer from the result.
exit: solve

steps:
  - id: solve
    name: Solve
    timeline: circle
    checkpoint: { heading: Solving }
    codeExecution:
      as: Result # each result joins the next prompt under this name
      maxRounds: 3
      requestMatch: { type: object, required: [code] } # any other reply is the answer
    # A small model follows an example better than a rule.
    examples:
      - user: "Problem: What is 17 times 23?"
        assistant: '{"code": "17 * 23"}'
      - user: |-
          Problem: What is 17 times 23?

          Your call: {"code": "17 * 23"}

          Result: 391
        assistant: 17 times 23 is 391.
    fields:
      - { name: Problem, type: text, from: input.context }
    systemPrompt: Never calculate in your head. Run the arithmetic in Python, and then give the answer in one sentence.
