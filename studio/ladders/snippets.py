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
    messages=[{{"role": "user", "content": {question}}}],{options}
    extra_headers={{"Idempotency-Key": str(uuid.uuid4())}},
)
{show}"""

JAVASCRIPT = """\
// npm install openai
import OpenAI from "openai";

const client = new OpenAI({{ baseURL: {base_url}, apiKey: process.env.LADDER_KEY }});
const reply = await client.chat.completions.create(
  {{
    model: {model},
    messages: [{{ role: "user", content: {question} }}],{options}
  }},
  {{ headers: {{ "Idempotency-Key": crypto.randomUUID() }} }},
);
{show}"""

CURL = """\
curl --retry 3 {url} \\
  -H "Authorization: Bearer $LADDER_KEY" \\
  -H "Idempotency-Key: $(openssl rand -hex 16)" \\
  -H 'Content-Type: application/json' \\
  --data-raw {body}"""


SHOW_WHOLE = {
    "python": "print(reply.choices[0].message.content)",
    "javascript": "console.log(reply.choices[0].message.content);",
}
SHOW_STREAM = {
    "python": 'for chunk in reply:\n    print(chunk.choices[0].delta.content or "", end="")',
    "javascript": 'for await (const chunk of reply) process.stdout.write(chunk.choices[0].delta.content ?? "");',
}


def openai_snippets(
    base_url: str, model: str, question: str, inputs: dict[str, JsonValue], *, stream: bool
) -> dict[str, str]:
    """By language."""
    values = {"base_url": base_url, "model": model, "question": question}
    literals = {name: json.dumps(value, ensure_ascii=False) for name, value in values.items()}
    options = {key: value for key, value in {"inputs": inputs, "stream": stream}.items() if value}
    request = {"model": model, "messages": [{"role": "user", "content": question}], **options}
    body = json.dumps(request, ensure_ascii=False)
    python = f"\n    extra_body={ {'inputs': inputs}!r}," if inputs else ""
    python += "\n    stream=True," if stream else ""
    javascript = "".join(f"\n    {key}: {json.dumps(value, ensure_ascii=False)}," for key, value in options.items())
    show = SHOW_STREAM if stream else SHOW_WHOLE
    return {
        "Python": PYTHON.format(**literals, options=python, show=show["python"]),
        "JavaScript": JAVASCRIPT.format(**literals, options=javascript, show=show["javascript"]),
        "curl": CURL.format(url=shlex.quote(f"{base_url}/chat/completions"), body=shlex.quote(body)),
    }
