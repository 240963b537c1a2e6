"""The benchmark's results as a Markdown table and as JSON."""

import statistics
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from bench.timing import OURS, Result, Row
from harness.commands import call


def setting(peers: Sequence[str]) -> dict[str, str]:
    """What the figures were measured on."""
    facts = dict(line.split(":", 1) for line in call("env", "LC_ALL=C", "lscpu").stdout.splitlines())
    return {"cpu": facts["Model name"].strip()} | {peer: version(peer) for peer in peers}


def table_line(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def heading(peers: Sequence[str]) -> str:
    columns = [title for peer in peers for title in (f"{peer}, ms", f"{peer} / {OURS}")]
    titles = ["model", "threads", f"{OURS}, ms", *columns]
    return table_line(*titles) + "\n" + table_line("---", *["---:"] * (len(titles) - 1))


def time_cell(result: Result) -> str:
    if result.failure:
        return "failed"
    return f"{result.median_ms:.{2 if result.median_ms >= 1 else 4}f}"


def ratio_cell(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.2f}"


def row_line(row: Row, peers: Sequence[str]) -> str:
    cells = [cell for peer in peers for cell in (time_cell(row.results[peer]), ratio_cell(row.speedup(peer)))]
    return table_line(row.model, row.threads, time_cell(row.results[OURS]), *cells)


def mean_line(rows: Sequence[Row], threads: int, peers: Sequence[str]) -> str:
    cells = []
    for peer in peers:
        ratios = [ratio for row in rows if row.threads == threads and (ratio := row.speedup(peer))]
        cells += [f"{len(ratios)} models", ratio_cell(statistics.geometric_mean(ratios) if ratios else None)]
    return table_line("geometric mean", threads, "", *cells)


def as_json(rows: Sequence[Row], peers: Sequence[str]) -> dict[str, Any]:
    def outcome(result: Result) -> dict[str, Any]:
        if result.failure:
            return {"failure": result.failure}
        return {"median_ms": result.median_ms, "turns_ms": result.turns_ms}

    return {
        "setting": setting(peers),
        "rows": [
            {
                "model": row.model,
                "threads": row.threads,
                "results": {name: outcome(result) for name, result in row.results.items()},
                "speedup": {peer: row.speedup(peer) for peer in peers},
            }
            for row in rows
        ],
    }
