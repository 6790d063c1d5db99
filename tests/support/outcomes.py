"""A ladder whose run completes with a warning for a failed call, an empty output and a cut answer."""

from tests.support.provider import chunk, ending

FLAWED = """
name: Flawed
exit: z
steps:
  - { id: d, name: Draft, nodes: 3, fields: [{ name: N, type: nodeInfo }], systemPrompt: DRAFT }
  - { id: z, name: Answer, timeline: circle, systemPrompt: ANSWER }
"""
CUT = chunk("half a sent") + ending("length")


def go_wrong(provider):
    provider.on("N: 2", chunk(refusal="I would rather not.") + ending())
    provider.on("N: 3", chunk("") + ending())
    provider.on("ANSWER", CUT)
