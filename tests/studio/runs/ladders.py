SINGLE = "{ name: One, exit: a, steps: [{ id: a, systemPrompt: ONLY }] }"
REVIEW = """
name: Review
exit: answer
slates: [{ title: Notes, folders: [{ name: house, tokenLimit: 50, files: [{ name: rules.md, init: Be brief. }] }] }]
steps:
  - { id: setup, systemPrompt: SETUP }
  - { id: draft, nodes: 2, systemPrompt: DRAFT, fields: [{ name: Q, type: text, from: input.context }] }
  - id: answer
    fields: [{ name: Rules, type: slateRead, from: { slate: Notes, folder: house, file: rules.md } }]
    systemPrompt: ANSWER
"""
DIARY = """
name: Diary
exit: a
slates: [{ title: M, folders: [{ name: f, files: [{ name: a.md }] }] }]
steps: [{ id: a, systemPrompt: GO, then: { write: { to: { slate: M, folder: f }, from: input.context } } }]
"""
AT_ANSWER = [{"stepId": "answer"}]


def rules(content, **more):
    return {"kind": "slate", "slate": "Notes", "folder": "house", "file": "rules.md", "content": content, **more}
