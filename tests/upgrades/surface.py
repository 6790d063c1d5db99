"""What a program can rely on, as a map from each route, command, import, event or part of a ladder to its keys.

A key that the program must give starts with "!". What needs the code itself is read in a process of its own, so that
the same script reads a release's checkout and today's.
"""

import inspect
import io
import json
import re
import subprocess
import sys
from collections import deque
from contextlib import redirect_stdout, suppress
from importlib import import_module

import django
from django.core.management import get_commands, load_command_class
from django.urls import get_resolver
from pydantic import BaseModel

PACKAGES = ("runtime.events", "runtime.providers", "runtime.ladder")
DOCUMENTED = {
    "runtime.run": ["Run"],
    "runtime.engine.ports": ["Breakpoint", "Controls"],
    "runtime.engine.memory": ["MemoryLibrary"],
    "runtime.engine.starting": ["RefusedError"],
}
WITH_METHODS = ("Run", "Program", "Event", "Catalog", "Provider", "Listener", "OpenAICompatible")
ONE_STEP = "{name: One step, exit: say, steps: [{id: say, systemPrompt: Say it.}]}"


def read_surface(studio, caller, checkout, released=None):
    """Given a release's surface, schemas are read along the same paths as they were for that release."""
    environment = studio.environment | {"PYTHONPATH": str(checkout), "DJANGO_SETTINGS_MODULE": "studio.settings"}
    surface, schemas = json.loads(subprocess.check_output([sys.executable, "-P", __file__], env=environment))
    schemas["ladder"] = caller.get("/api/ladder.schema.json").json()
    openapi = caller.get("/api/openapi.json").json()
    for path, operations in openapi["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {re.sub(r'{[^}]*}', '*', path)}"
            query = [parameter for parameter in operation.get("parameters", ()) if parameter["in"] == "query"]
            surface[route] = [each["name"] for each in query]
            surface[route] += [f"!{each['name']}" for each in query if each["required"]]
            if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
                schemas[f"{route} body"] = body["schema"] | {"components": openapi["components"]}
    for name, schema in schemas.items():
        surface |= describe(name, schema, released)
    return {name: sorted(set(keys)) for name, keys in (surface | dict(other_routes(caller))).items()}


def describe(name, root, released):
    """The keys and choices in a JSON Schema, by their paths, since its definitions may be renamed.

    For a release, each definition is spelt out only once, at the shortest path to it.
    """
    found, seen, waiting = {}, set(), deque([(name, root)])
    while waiting:
        path, schema = waiting.popleft()
        if released and path not in released:
            continue
        forms = list(alternatives(schema, root, set() if released else seen))
        objects = [form for form in forms if "properties" in form]
        keys = [f"={value}" for form in forms for value in form.get("enum", [form["const"]] if "const" in form else [])]
        for key in dict.fromkeys(key for form in objects for key in form["properties"]):
            keys.append(key)
            waiting.append((f"{path}.{key}", {"anyOf": [form["properties"].get(key) for form in objects]}))
            keys += [f"!{key}"] if all(key in form.get("required", ()) for form in objects) else []
        if keys or path == name:
            found[path] = keys
    return found


def alternatives(schema, root, seen):
    if not isinstance(schema, dict):
        return
    if (reference := schema.get("$ref")) and reference not in seen:
        seen.add(reference)
        definition = root
        for key in reference.split("/")[1:]:
            definition = definition[key]
        yield from alternatives(definition, root, seen)
    yield schema
    inside = [schema.get("items"), schema.get("additionalProperties")]
    for inner in (*schema.get("anyOf", ()), *schema.get("oneOf", ()), *inside):
        yield from alternatives(inner, root, seen)


def other_routes(caller):
    """The websocket and the OpenAI-compatible endpoint are in no schema, so they are tried."""
    ladder = caller.save(ONE_STEP)
    chat = {"messages": [{"role": "user", "content": "hello"}], "dryRun": True}
    for method, route, body in [
        ("GET", "/v1/models", None),
        ("GET", "/v1/models/*", None),
        ("GET", "/v1/*/models", None),
        ("POST", "/v1/chat/completions", chat | {"model": ladder}),
        ("POST", "/v1/*/chat/completions", chat),
    ]:
        if (answer := caller.request(method, route.replace("*", ladder), json=body)).is_success:
            yield f"{method} {route} answer", list(answer.json())
    with caller.socket(caller.finish(ladder, dryRun=True)["id"]) as websocket:
        frame = json.loads(websocket.recv(30))
    yield "websocket /ws/runs/* frame", list(frame)
    yield "websocket /ws/runs/* frame.events", list(frame["events"][0])


def pages(patterns, prefix="/"):
    for pattern in patterns:
        route = prefix + re.sub(r"<[^>]*>", "*", str(pattern.pattern))
        if hasattr(pattern, "url_patterns"):
            yield from pages(pattern.url_patterns, route)
        elif not route.startswith("/api/"):
            yield route


def commands():
    def flags(parser, *action):
        with redirect_stdout(io.StringIO()) as shown, suppress(SystemExit):
            parser.parse_args([*action, "--help"])
        return shown.getvalue(), re.findall(r"(?m)(?:^  |, )(--[\w-]+)", shown.getvalue())

    for name, app in get_commands().items():
        if app.partition(".")[0] == "studio":
            parser = load_command_class(app, name).create_parser("ladder-studio", name)
            text, own = flags(parser)
            yield f"command {name}", own
            for action in re.findall(r"(?m)^    ([a-z][\w-]*)", text):
                yield f"command {name} {action}", flags(parser, action)[1]


def imports():
    for module, names in ({package: import_module(package).__all__ for package in PACKAGES} | DOCUMENTED).items():
        for name in names:
            with suppress(ImportError, AttributeError):  # The test names whatever is missing.
                value = getattr(import_module(module), name)
                yield f"import {module}.{name}", arguments(value)
                for member in dir(value) if name in WITH_METHODS else ():
                    if not member.startswith(("_", "model_")) and not hasattr(BaseModel, member):
                        yield f"import {module}.{name}.{member}", arguments(getattr(value, member))


def arguments(value):
    """An argument that can be given by position is listed a second time, with its position."""
    if isinstance(value, type) and issubclass(value, BaseModel):
        fields = value.model_fields
        return [*fields, *(f"!{name}" for name, field in fields.items() if field.is_required())]
    if not (inspect.isroutine(value) or inspect.isclass(value)) or not value.__module__.startswith("runtime"):
        return []
    keys = []
    with suppress(ValueError):  # An exception that has no arguments of its own.
        for position, (name, parameter) in enumerate(inspect.signature(value).parameters.items()):
            if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                keys += [name, *([f"!{name}"] if parameter.default is parameter.empty else [])]
                keys += [f"{name} at {position}"] if parameter.kind is parameter.POSITIONAL_OR_KEYWORD else []
    return keys


def event_schemas():
    from runtime.events import Payload

    return {f"event {kind}": payload.model_json_schema() for kind, payload in Payload.kinds.items()}


if __name__ == "__main__":
    django.setup()
    surface = {"pages": list(pages(get_resolver().url_patterns)), **dict(commands()), **dict(imports())}
    json.dump([surface, event_schemas()], sys.stdout)
