"""Rows a second over a mixed corpus, sent as a stream. The CLI batches them; the others take one at a time."""

import time
from collections import defaultdict

from output import figure, print_table
from payloads import take
from process import frozen_tools
from timing import Outcome, Run, Target, turns
from tools import CLI, DEFENDER, field

WARM_UPS = 10
ROUNDS = 3


def mixed_corpus(run: Run) -> Outcome:
    rows = take(run.payloads.mixed(), WARM_UPS + run.scaled(900))
    warm_up, rows = rows[:WARM_UPS], rows[WARM_UPS:]
    wall: dict[str, float] = defaultdict(float)
    with frozen_tools(field(), warm_up) as tools:
        cpu = {tool.name: -tool.cpu_seconds() for tool in tools}
        for tool, block in turns(tools, rows, ROUNDS):
            start = time.perf_counter()
            list(tool.stream(block))
            wall[tool.name] += time.perf_counter() - start
        for tool in tools:
            cpu[tool.name] += tool.cpu_seconds()
    megabytes = sum(len(row.line) for row in rows) / 1e6
    figures = {
        name: {
            "rows_per_second": len(rows) / wall[name],
            "mb_per_second": megabytes / wall[name],
            "cores_busy": cpu[name] / wall[name],
        }
        for name in cpu
    }
    table = ([name, *map(figure, one.values())] for name, one in figures.items())
    print_table(f"mixed corpus, {len(rows)} rows", ["tool", "rows/s", "MB/s", "cores busy"], table)
    targets = [
        Target(f"mixed corpus: x {DEFENDER}", CLI, wall[DEFENDER] / wall[CLI], 10),
        # Two cores, less what it takes to feed the rows and read the answers.
        Target("mixed corpus: cores busy", CLI, figures[CLI]["cores_busy"], 1.7),
    ]
    return Outcome({"rows": len(rows), "tools": figures}, targets)
