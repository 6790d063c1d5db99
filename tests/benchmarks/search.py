"""How long a page of runs takes with many stored: `python -m tests.benchmarks.search [RUNS]`.

It fills a database of its own: SQLite in a temporary folder or, with DATABASE_URL, a test database beside that one.
Times are for the whole request, sign-in and rendering included, and the median of five.
"""

import os
import random
import re
import statistics
import sys
import time
from datetime import UTC, datetime, timedelta
from itertools import accumulate, islice

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from django.db import connection, transaction  # noqa: E402
from django.test import Client  # noqa: E402
from django.test.utils import CaptureQueriesContext  # noqa: E402

from studio.accounts.models import User  # noqa: E402
from studio.runs.models import Run, RunInput  # noqa: E402
from studio.runs.search.inputs import searchable_input  # noqa: E402

START = datetime(2026, 1, 1, tzinfo=UTC)
TARGET_MS = 100
LETTERS = "eeeeeeetttttaaaaooooiiiinnnnsssshhhrrrddllcumwfgypbvk"
RARE = "Zanzibar Привет 面包 smörgåsbord"

chance = random.Random(0)
WORDS = ["the", *("".join(chance.choices(LETTERS, k=chance.randint(2, 9))) for _ in range(30_000))]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def prose(words):
    return " ".join(chance.choices(WORDS, cum_weights=ZIPF, k=words))


def fake_runs(count, users):
    """About 200 characters in and 600 out. Most runs are one user's and one ladder's, which is the hard case."""
    for number in range(count):
        rare, user = number % (count // 10) == 7, users[number % 5 == 0]
        text = f"{prose(30)} {RARE if rare else ''}"
        run = Run(
            id=f"run_{chance.getrandbits(128):032x}",
            user=user,
            trigger="api",
            created_at=START + timedelta(minutes=number),
            ended_at=START + timedelta(minutes=number, seconds=9),
            ladder_id=f"@{user}/{'rare' if rare else 'usual'}",
            version_number=1 if number < 20 else 2,
            title="Usual",
            model="openai:gpt-4o-mini",
            input_start=text[:300],
            output=prose(90),
            status="failed" if rare else "completed",
            starred=rare,
        )
        yield run, searchable_input(run, {"context": text})


@transaction.atomic
def fill(count, users):
    rows = fake_runs(count, users)
    while batch := list(islice(rows, 2000)):
        Run.objects.bulk_create(run for run, _ in batch)
        RunInput.objects.bulk_create(text for _, text in batch)


def cases(client, count):
    middle = (START + timedelta(minutes=count // 2)).isoformat()
    oldest = {"until": (START + timedelta(minutes=200)).isoformat()}
    deep = client.get("/api/runs", oldest).json()["next"]
    some_id = Run.objects.filter(starred=True).values_list("id", flat=True).first()
    return {
        "newest": {},
        "deep cursor": {"cursor": deep},
        "ladder": {"ladder": "@alice/usual"},
        "rare ladder": {"ladder": "@alice/rare"},
        "oldest version": {"ladder": "@alice/usual", "version": 1},
        "absent version": {"version": 9},
        "user": {"user": "alice"},
        "rare status": {"status": "failed"},
        "stopped": {"status": "stopped"},
        "starred": {"starred": "true"},
        "time range": {"since": START.isoformat(), "until": middle},
        "three filters": {"ladder": "@alice/usual", "status": "completed", "starred": "true"},
        "child's id": {"q": f"{some_id}.2"},
        "commonest word": {"q": "THE"},
        "commonest, deep": {"q": "the", "cursor": deep},
        **{f"word of rank {rank}": {"q": next(w for w in WORDS[rank:] if len(w) > 5)} for rank in (100, 400, 700)},
        "rare word": {"q": "zanzibar"},
        "absent word": {"q": "xylophone"},
        "without accents": {"q": "smorgasbord"},
        "title": {"q": "usual"},
        "several words": {"q": f"the {WORDS[50]} {WORDS[900]} {WORDS[2]}"},
        "absent phrase": {"q": f'"the {WORDS[50]} the {WORDS[900]} {WORDS[2]}"'},
        "common words": {"q": f'"{" ".join(WORDS[1:6])}"'},
        "worst phrase": {"q": '"the the the the the the the the"'},
        "rare Cyrillic": {"q": "ПРИВЕТ"},
        "rare Chinese": {"q": "面包"},
        "absent Chinese": {"q": "茶"},
    }


def measure(client, path, query):
    times = []
    for _ in range(5):
        with CaptureQueriesContext(connection) as queries:
            began = time.perf_counter()
            response = client.get(path, query)
            times.append((time.perf_counter() - began) * 1000)
        assert response.status_code == 200, response.text
    return statistics.median(times), len(queries), len(re.findall(r'data-run=|"lastSeq"', response.text))


def time_storing(user, characters):
    text = prose(characters // 5)[:characters]
    began = time.perf_counter()
    with transaction.atomic():
        searchable_input(Run.objects.create(id=f"run_{characters}", user=user), {"context": text}).save()
    return (time.perf_counter() - began) * 1000


def report(count):
    alice, bob = User.objects.create_user("alice"), User.objects.create_user("bob")
    operator = User.objects.create_user("olga", is_staff=True)
    fill(count, [alice, bob])
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")  # As autovacuum would have by now.
    clients = [Client(SERVER_NAME="localhost") for _ in range(2)]
    for client, user in zip(clients, (operator, alice), strict=True):
        client.force_login(user)

    print(f"{count:,} runs on {connection.display_name}: ms, and queries in brackets")
    print(f"{'':18}{'rows':>5}{'page, operator':>16}{'API, operator':>16}{'page, user':>16}{'API, user':>16}")
    slowest = 0
    for name, query in cases(clients[0], count).items():
        results = [measure(client, path, query) for client in clients for path in ("/runs", "/api/runs")]
        slowest = max(slowest, *(ms for ms, _, _ in results))
        print(f"{name:18}{results[0][2]:5}" + "".join(f"{ms:12.0f} ({queries})" for ms, queries, _ in results))
    print(f"Slowest: {slowest:.0f} ms, against a target of {TARGET_MS} ms.")
    for characters in (200, 50_000, 2_000_000):
        print(f"Storing an input of {characters:,} characters: {time_storing(alice, characters):.0f} ms.")


if __name__ == "__main__":
    name = connection.settings_dict["NAME"]
    connection.creation.create_test_db(verbosity=0, serialize=False)
    try:
        report(int(sys.argv[1]) if sys.argv[1:] else 100_000)
    finally:
        connection.creation.destroy_test_db(name, verbosity=0)
