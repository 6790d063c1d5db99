"""A Hypothesis strategy for corrupted JSON."""

import copy

from hypothesis import strategies as st

ODD_VALUES = [
    *(None, True, -1, 0, 2, 1.5, 10**30, 1e300, [], {}, [None], {"text": 1}),
    *("", "x", "\0", '"', "../..", "x" * 2000, "0001-01-01T00:00:00+05:00", "9999-12-31T23:59:59-05:00"),
]


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])


@st.composite
def damaged(draw, document):
    """The document with a value or two dropped, swapped for another of its own, or replaced with an edge case."""
    document, random = copy.deepcopy(document), draw(st.randoms(use_true_random=True))
    for _ in range(random.randint(1, 2)):
        places = list(_places(document))
        (holder, key), (other, other_key) = random.choices(places, k=2)
        if random.random() < 0.2:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(other[other_key] if random.random() < 0.2 else random.choice(ODD_VALUES))
    return document
