"""Code that calls a ladder through the OpenAI-compatible endpoint."""

import json
import shlex

from pydantic import JsonValue

PYTHON = """\
# pip install openai
import os, uuid
from openai import OpenAI

client = OpenAI(base_url={base_url}, api_key=os.environ["LADDER_KEY"])
reply = client.chat.completions.create(
    model={model},
    messages=[{{"role": "user", "content": {question}}}],{inputs}
    extra_headers={{"Idempotency-Key": str(uuid.uuid4())}},
)
print(reply.choices[0].message.content)"""

JAVASCRIPT = """\
// npm install openai
import OpenAI from "openai";

const client = new OpenAI({{ baseURL: {base_url}, apiKey: process.env.LADDER_KEY }});
const reply = await client.chat.completions.create(
  {{
    model: {model},
    messages: [{{ role: "user", content: {question} }}],{inputs}
  }},
  {{ headers: {{ "Idempotency-Key": crypto.randomUUID() }} }},
);
console.log(reply.choices[0].message.content);"""

CURL = """\
curl --retry 3 {url} \\
  -H "Authorization: Bearer $LADDER_KEY" \\
  -H "Idempotency-Key: $(openssl rand -hex 16)" \\
  -H 'Content-Type: application/json' \\
  --data-raw {body}"""


def openai_snippets(base_url: str, model: str, question: str, inputs: dict[str, JsonValue]) -> dict[str, str]:
    """By language."""
    values = {"base_url": base_url, "model": model, "question": question}
    literals = {name: json.dumps(value, ensure_ascii=False) for name, value in values.items()}
    request = {"model": model, "messages": [{"role": "user", "content": question}]}
    body = json.dumps({**request, "inputs": inputs} if inputs else request, ensure_ascii=False)
    python = f"\n    extra_body={ {'inputs': inputs}!r}," if inputs else ""
    javascript = f"\n    inputs: {json.dumps(inputs, ensure_ascii=False)}," if inputs else ""
    return {
        "Python": PYTHON.format(**literals, inputs=python),
        "JavaScript": JAVASCRIPT.format(**literals, inputs=javascript),
        "curl": CURL.format(url=shlex.quote(f"{base_url}/chat/completions"), body=shlex.quote(body)),
    }
