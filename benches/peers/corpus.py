"""Reads labelled corpora: JSONL files of {"id", "hook", "payload", "label"}."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Row:
    hook: str
    payload: Any
    is_attack: bool = False
    id: str = ""
    lang: str | None = None
    # The set that it came from, or the kind of text in a document.
    source: str = ""

    @cached_property
    def line(self) -> bytes:
        """What every tool is sent."""
        text = json.dumps({"hook": self.hook, "payload": self.payload}, ensure_ascii=False)
        return text.encode(errors="backslashreplace") + b"\n"


def read_sets(folder: Path) -> dict[str, list[Row]]:
    """The sets at any depth below a folder, by file stem."""
    sets = {path.stem: _read(path) for path in sorted(folder.rglob("*.jsonl"))}
    if not sets:
        raise SystemExit(f"{folder} holds no .jsonl file")
    return sets


def _read(path: Path) -> list[Row]:
    rows = (json.loads(line) for line in path.read_bytes().splitlines() if line.strip())
    return [
        Row(row["hook"], row["payload"], row["label"] == "attack", str(row["id"]), row.get("lang"), path.stem)
        for row in rows
    ]
