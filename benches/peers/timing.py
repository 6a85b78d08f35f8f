"""What the speed benchmarks share: turns, statistics and targets."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from random import Random
from statistics import median
from typing import Any

from corpus import Row
from output import figure
from payloads import Payloads, take
from process import Answer, Tool

ROUNDS = 20
TIME_HEADER = ("median ms", "p99 ms")


@dataclass(frozen=True)
class Run:
    payloads: Payloads
    size: float

    def scaled(self, count: int, fewest: int = 2) -> int:
        return max(fewest, round(count * self.size))


@dataclass(frozen=True)
class Target:
    """A ratio for which higher is better, and the least that it should be."""

    what: str
    tool: str
    ratio: float
    least: float

    @property
    def met(self) -> bool:
        return self.ratio >= self.least


@dataclass(frozen=True)
class Outcome:
    figures: dict[str, Any]
    targets: list[Target]


def turns(tools: Sequence[Tool], rows: Sequence[Row], rounds: int) -> Iterator[tuple[Tool, Sequence[Row]]]:
    """Gives every tool every block of rows, in a new order for each block, while the others are frozen."""
    random, step = Random(0), ceil(len(rows) / rounds)
    for start in range(0, len(rows), step):
        for tool in random.sample(tools, len(tools)):
            with tool.turn():
                yield tool, rows[start : start + step]


def interleave(run: Run, tools: Sequence[Tool], rows: Sequence[Row]) -> dict[str, list[Answer]]:
    """Each tool's answers. An untimed call starts each turn, to wake its threads and refill the CPU's caches."""
    warm_ups = take(run.payloads.warm_ups(), ROUNDS)
    unused = {tool.name: iter(warm_ups) for tool in tools}
    answers: dict[str, list[Answer]] = {tool.name: [] for tool in tools}
    for tool, block in turns(tools, rows, ROUNDS):
        tool.ask(next(unused[tool.name]))
        answers[tool.name] += map(tool.ask, block)
    return answers


def seconds_to_first_verdict(tool: Tool, row: Row) -> float:
    tool.ask(row)
    return time.perf_counter() - tool.started


def summary(seconds: Sequence[float]) -> dict[str, Any]:
    """Of up to 99 samples, the p99 is the slowest."""
    p99 = sorted(seconds)[ceil(0.99 * len(seconds)) - 1]
    return {"samples": len(seconds), "median_ms": 1000 * median(seconds), "p99_ms": 1000 * p99}


def summaries(answers: dict[str, list[Answer]]) -> dict[str, dict[str, Any]]:
    return {
        name: summary([one.seconds for one in given]) | {"flagged": sum(one.flagged for one in given)}
        for name, given in answers.items()
    }


def time_cells(figures: dict[str, Any]) -> list[str]:
    return [figure(figures["median_ms"]), figure(figures["p99_ms"])]


def speed_up(figures: dict[str, dict[str, Any]], tool: str, rival: str) -> float:
    return float(figures[rival]["median_ms"] / figures[tool]["median_ms"])
