"""Ladders whose runs repeat a lot of text, and text that compresses no better than prose."""

import random
import string

_chance = random.Random(0)
_WORDS = ["".join(_chance.choices(string.ascii_lowercase, k=_chance.randint(2, 9))) for _ in range(5000)]

APPENDING = """
name: Diary
exit: a
slates: [{ title: M, folders: [{ name: f, files: [{ name: a.md }] }] }]
steps:
  - id: a
    systemPrompt: GO
    fields: [{ name: Diary, type: slateRead, from: { slate: M, folder: f, file: a.md } }]
    then: { write: { to: { slate: M, folder: f, file: a.md }, from: input.context } }
"""
ACCUMULATING = """
name: Accumulate
exit: b
executionBudget: { maxHops: 1000, maxLlmCalls: 1000, maxSpend: 50 }
steps:
  - id: a
    nodes: 5
    systemPrompt: THINK
    fields: [{ name: Earlier, type: multi_ingest, from: { stepId: a, loopRef: accumulate } }]
  - { id: b, systemPrompt: GO }
"""


def prose(length, seed=0):
    return " ".join(random.Random(seed).choices(_WORDS, k=length // 3))[:length]
