"""A run trace as Cori's program writes them."""

import json
import uuid


def activity(name, kind, start, end, **more):
    """`start` and `end` are seconds into the run."""
    return {
        "activity_id": name,
        "step_name": name,
        "kind": kind,
        "status": "ok",
        "started_at": f"2026-02-11T14:30:{start:012.9f}Z",
        "ended_at": f"2026-02-11T14:30:{end:012.9f}Z",
        "duration_ms": round((end - start) * 1000),
        "attempts": 1,
        "input_summary": None,
        "output_summary": None,
        "output": None,
        "error": None,
        "notes": None,
    } | more


def cori_trace(**changes):
    return {
        "run_id": str(uuid.uuid4()),
        "workflow_id": "invoice_triage",
        "status": "failed",
        "trigger": "console",
        "requesting_identity": {"Person": {"user_id": "accounts"}},
        "started_at": "2026-02-11T14:30:00.000000250Z",
        "ended_at": "2026-02-11T14:30:12Z",
        "duration_ms": 12000,
        "source": {"kind": "remote", "host": "git.example", "repo": "finance/flows", "subpath": "triage", "ref": "v3"},
        "params": {"month": "février"},
        "activities": [
            activity("list_invoices", "cli", 0.1, 2.1, output=[17, 18], worker_identity="laptop"),
            activity(
                "classify",
                "llm",
                2.2,
                8.2,
                attempts=2,
                route="openai:small",
                task_queue="cori.service.readers",
                worker_identity={"Service": {"pool": "readers"}},
                input_summary={"invoices": 2},
                output={"text": "Both are <em>overdue</em>."},
                cost_eur=0.042,
                tokens={"input_tokens": 1200, "output_tokens": 80},
            ),
            activity("add_up", "builtin", 8.3, 8.3, status="skipped", attempts=0),
            activity("post_ledger", "mcp_tool", 8.5, 11.5, status="failed", attempts=3, error="ledger is locked"),
        ],
        "cost": {"total_eur": 0.05, "input_tokens": 1200, "output_tokens": 80},
        "error": "post_ledger gave up",
        "region": {"unknown": ["to us"]},
    } | changes


def as_file(document):
    return json.dumps(document, ensure_ascii=False, indent=2).encode()
