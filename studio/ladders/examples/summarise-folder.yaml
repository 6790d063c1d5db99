# From a terminal: ladder-studio run summarise-folder.yaml --set documents=@FOLDER
name: Summarise a folder
description: Summarises each document by itself, however many there are, and then writes one overview from the summaries.
exit: overview

inputs:
  documents:
    type: array
    description: The text files to summarise
    minItems: 1
    items: { type: object, required: [name, text], properties: { name: { type: string }, text: { type: string } } }
  reader: { type: string, description: Who the overview is for, default: a busy colleague }

defaults: { messageFormat: chat }
executionBudget: { maxLlmCalls: 1001 } # one call for each document, and one for the overview

steps:
  - id: summary
    name: Summarise
    forEach: input.documents
    timeline: circle
    checkpoint: { heading: Reading, nodeHeading: Document }
    fields:
      - { name: Name, type: item, path: name }
      - { name: Text, type: item, path: text }
    systemPrompt: Summarise the document in one sentence that starts with its name.

  - id: overview
    name: Overview
    timeline: circle
    checkpoint: { heading: Writing }
    fields:
      - { name: Reader, type: text, from: input.reader }
      - { name: Summary, type: multi_ingest, from: [{ stepId: summary }] }
    systemPrompt: Write one short paragraph that tells the reader what the documents say as a whole.
