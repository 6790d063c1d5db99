"""The figures as Markdown, with the machine that gave them."""

import os
import platform
import re
import sqlite3
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path

import psutil
from packaging.utils import canonicalize_name

from tests.support.studio import ROOT


@dataclass(frozen=True)
class Row:
    what: str
    figure: str
    target: str
    met: bool


def under(limit, unit, what, value, detail=""):
    figure = f"{value:.2f}" if value < 10 else f"{value:,.0f}"
    return Row(what, f"{figure} {unit}" + (f" ({detail})" if detail else ""), f"under {limit} {unit}", value < limit)


def ratio(limit, what, value, detail):
    return Row(what, f"{value:.2f} ({detail})", f"at most {limit}", value <= limit)


def untargeted(what, figure):
    return Row(what, figure, "none", met=True)


def table(rows):
    lines = [f"| {row.what} | {row.figure} | {row.target} | {'yes' if row.met else '**no**'} |" for row in rows]
    return "\n".join(["| what | figure | target | met |", "| --- | --- | --- | --- |", *lines])


def machine():
    cpus = Path("/proc/cpuinfo")
    named = cpus.exists() and re.search(r"model name\s*: (.+)", cpus.read_text())
    baselines = distributions(path=list(map(str, ROOT.glob(".venv-bench/lib/*/site-packages"))))
    versions = {canonicalize_name(baseline.name): baseline.version for baseline in baselines}
    return (
        f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, {platform.system()} {platform.release()}. "
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}, LangGraph {versions['langgraph']}, "
        f"langchain-openai {versions['langchain-openai']}, Inspect AI {versions['inspect-ai']}. "
        f"Load average at the start: {os.getloadavg()[0]:.1f}."
    )
