"""An Inspect AI task with one generation and an `includes` scorer for each sample. It runs in `.venv-bench`.

Each of a shape's calls is a sample, and its nodes are how many run at once. Logging is Inspect's default.
"""

import sys
from functools import partial
from urllib.parse import urlsplit

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import generate

from tests.benchmarks.baselines.protocol import requested_shapes


def refuse_other_hosts(mock, event, arguments):
    """Some of Inspect's features download a tokenizer. This task uses none of them, and must stay that way."""
    if event == "socket.getaddrinfo" and arguments[0] not in (mock, mock.encode()):
        sys.exit(f"Inspect tried to reach {arguments[0]}, which is not the mock.")


def run(url, shape):
    model = get_model("openai-api/mock/scripted", base_url=url, api_key="unused", stream=True, memoize=False)
    samples = [Sample(shape.prompt(f"Question {number}"), target="word") for number in range(shape.calls)]
    task = inspect_ai.Task(samples, solver=generate(), scorer=includes())
    [log] = inspect_ai.eval(task, model=model, max_connections=shape.nodes, display="none")
    assert log.status == "success", log.error
    [score] = log.results.scores
    assert (score.scored_samples, score.metrics["accuracy"].value) == (shape.calls, 1), score
    return sum(usage.output_tokens for usage in log.stats.model_usage.values())


if __name__ == "__main__":
    sys.addaudithook(partial(refuse_other_hosts, urlsplit(sys.argv[1]).hostname))
    for shape in requested_shapes():
        print(run(sys.argv[1], shape), flush=True)
