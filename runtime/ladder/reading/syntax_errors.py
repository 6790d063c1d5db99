"""The YAML parser's errors in plain words, on the line that needs the change."""

import re
from collections.abc import Callable

from ruamel.yaml.error import MarkedYAMLError

from runtime.ladder.reading.elements import Location
from runtime.ladder.reading.indentation import Line, content_lines, find_misindented
from runtime.ladder.reading.key_hints import parents_by_key
from runtime.ladder.reading.problems import FatalParseError
from runtime.ladder.wording import quote

_FIRST_WORD = re.compile(r"(?:- +)*(\w+)(:(?=\S)| *=| |$)")


def error_location(error: MarkedYAMLError) -> Location:
    unfinished = error.context_mark and re.search("quoted scalar|simple key", error.context or "")
    mark = error.context_mark if unfinished else error.problem_mark or error.context_mark
    return Location(mark.line + 1, mark.column + 1)


def explain(error: MarkedYAMLError, text: str, count_errors: Callable[[str], int | Location]) -> FatalParseError:
    context, problem = error.context or "", error.problem or ""
    location = error_location(error)
    line = text.split("\n")[min(location.line - 1, text.count("\n"))]
    before, rest = line[: location.column - 1], line[location.column - 1 :]
    if "\t" in before + rest[:1]:
        message = "YAML does not allow a tab here. Replace the tab with spaces."
    elif ":\xa0" in text or "\xa0" in line:
        message = "Replace the no-break spaces here and above with ordinary ones."
    elif line.startswith("```"):
        message = "Remove the Markdown fence around the YAML."
    elif re.search(r"^ *//", text, re.MULTILINE):
        message = "Start comments with #, not //."
    elif "escape" in problem:
        message = "In double quotes, a backslash starts an escape. Put text with backslashes in single quotes."
    elif "quoted scalar" in context:
        message = "Close the quote that opens here."
    elif "flow" in context and error.context_mark:
        start = error.context_mark.line + 1
        message = f"Check the commas and brackets from line {start}, and quote text that holds any."
    elif ": " in before and rest.startswith(":"):
        message = 'This colon is read as the end of a key. Always quote text that holds ": " or ends with a colon.'
    elif ": " in before:
        message = "This value is not valid YAML. If it starts with a symbol or a quote, put all of it in quotes."
    elif found := _find_bad_line(content_lines(text), location.line, count_errors):
        return found
    else:
        message = (
            "This line does not fit the lines above it. Line it up with the keys or items that it belongs with, "
            "and quote text that starts with a symbol."
        )
    return FatalParseError(location, message)


def _find_bad_line(
    lines: list[Line], number: int, count_errors: Callable[[str], int | Location]
) -> FatalParseError | None:
    if (index := sum(line.number <= number for line in lines) - 1) < 0:
        return None
    # Without its colon and space a key is read as text, which the parser may notice only on the next line.
    for at in range(index, max(index - 2, -1), -1):
        line = lines[at]
        is_text = at and lines[at - 1].text.rstrip("+-").endswith(("|", ">"))
        if not is_text and (word := _FIRST_WORD.match(line.text)) and word[1] in parents_by_key():
            location = Location(line.number, line.indent + word.start(1) + 1)
            if word[2] == ":":
                return FatalParseError(location, f"Put a space after the colon in {quote(line.text[word.start(1) :])}.")
            if not line.key and _lines_up_with_a_key(line, lines[max(at - 1, 0) : at + 2]):
                return FatalParseError(location, f"Put a colon and a space after {quote(word[1])}.")
    return find_misindented(lines, index, count_errors)


def _lines_up_with_a_key(line: Line, others: list[Line]) -> bool:
    indent = line.indent + len(line.text) - len(line.text.lstrip("- "))
    return any(other.key and other.key_indent == indent for other in others)
