"""Calls the Rust code, so that training and scanning can't drift apart."""

import json
import os
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from examples import Example, Segment

ROOT = Path(__file__).resolve().parents[2]


def build() -> None:
    command = ["cargo", "build", "--release", "--bins", "--example", "segments"]
    if "PROMPTSIEVE_PROGRAMS" not in os.environ:
        subprocess.run(command, cwd=ROOT, check=True)


def _pipe(program: str, arguments: list[str], rows: Iterable[object]) -> list[Any]:
    folder = Path(os.environ.get("PROMPTSIEVE_PROGRAMS", ROOT / "target" / "release"))
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    command = [str(folder / program), *arguments]
    done = subprocess.run(command, input=lines.encode(), stdout=subprocess.PIPE, check=False)
    # A scan that finds something exits with 1.
    if done.returncode != 0 and not (program == "promptsieve" and done.returncode == 1):
        raise RuntimeError(f"{program} ended with {done.returncode}")
    return [json.loads(line) for line in done.stdout.splitlines()]


def segment(payloads: Iterable[object]) -> list[list[Segment]]:
    return [[Segment(**one) for one in row] for row in _pipe("examples/segments", [], payloads)]


def with_segments(examples: list[Example]) -> list[Example]:
    for example, segments in zip(examples, segment(e.payload for e in examples), strict=True):
        example.segments = segments
    return [example for example in examples if example.segments]


def scan(model: Path, examples: Sequence[Example], *options: str) -> list[dict[str, Any]]:
    rows = ({"hook": example.hook, "payload": example.payload} for example in examples)
    return _pipe("promptsieve", ["scan", "--jsonl", "-", "--model", str(model), *options], rows)
