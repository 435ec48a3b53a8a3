"""The four readers of users' text, under seeded damage."""

import random
import re

import pytest

from benchmarks.harness.readers import READERS, SAMPLES

ODD = [
    b"\0",
    b"\xff",
    b"\r",
    b"\\",
    "²٣\u2028碁\x85".encode(),
    b"9" * 5000,
    b"-1",
    b"1e999",
    b"nan",
]


def varied(rng, samples):
    words = [word for each in samples for word in re.findall(rb"\w+|\W", each.encode())]
    pieces = re.findall(rb"\w+|\W", rng.choice(samples).encode())
    for _ in range(rng.randint(0, 4)):
        at, length = rng.randrange(len(pieces) + 1), rng.choice([0, 1, 1, 3, 20])
        choices = [], [rng.choice(words)], [rng.choice(ODD)], pieces[at : at + length] * 3
        pieces[at : at + length] = rng.choice(choices)
    return b"".join(pieces)


@pytest.mark.parametrize("reader", READERS)
def test_any_text_is_read_or_refused_with_a_reason(reader):
    rng = random.Random(reader)
    for _ in range(400):
        READERS[reader](varied(rng, SAMPLES[reader]))
