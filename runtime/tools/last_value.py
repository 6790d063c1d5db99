"""Rewrites code so that the sandbox keeps its last expression's value.

It imports only the standard library, because it also runs as a script: from standard input to standard output.
"""

import ast
import sys
import warnings


def keeping_last_value(code: str) -> str:
    """The code with its last expression assigned to `__value`. Every line keeps its number."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Python warns of such things as "\d" in a string.
            statements = ast.parse(code).body
    except (SyntaxError, RecursionError, MemoryError):  # The sandbox will say why, or its newer grammar will run it.
        statements = []
    if not statements or not isinstance(last := statements[-1], ast.Expr):
        return f"{code}\n\n__value = None"
    lines = code.encode().splitlines(keepends=True)
    line = lines[last.lineno - 1]
    lines[last.lineno - 1] = line[: last.col_offset] + b"__value = " + line[last.col_offset :]
    return b"".join(lines).decode()


if __name__ == "__main__":
    sys.stdout.buffer.write(keeping_last_value(sys.stdin.buffer.read().decode()).encode())
