# A person approves the reply before anyone gets it. A rejection goes back to the model with its reason.
name: Approve a reply
description: Drafts a reply, waits for a person to approve or edit it, and drafts again with their reason if they reject it.
exit: review
trace: { mode: "off" } # so that OpenAI callers never see a draft that was rejected

steps:
  - id: draft
    name: Draft
    timeline: circle
    checkpoint: { heading: Drafting }
    fields:
      - { name: Message, type: text, from: input.context }
      # After a rejection, the review's output is its reason.
      - { name: Objection to the last draft, type: ingest, from: { stepId: review }, fallback: There is none yet. }
    systemPrompt: Write a short, friendly reply to the customer's message. Put right any objection.

  - id: review
    name: Review
    type: ask
    timeline: circle
    checkpoint: { heading: Reviewing }
    question: Send this reply to the customer?
    fields:
      - { name: Message, type: text, from: input.context }
      - { name: Reply, type: ingest, from: { stepId: draft } }
    approve: Reply # the output is exactly the approved text
    # assignees: [USERNAME] lets a teammate answer from their inbox.
    onReject: { jump: { stepId: draft } }
