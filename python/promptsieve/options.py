"""A scanner's options, in the form that the native module reads and pickle carries."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FilePath = str | os.PathLike[str]
FileOrContent = FilePath | Mapping[str, Any]
"""A JSON file, or what it would hold."""

Source = Path | str
"""A JSON file, or its text."""


@dataclass(frozen=True)
class Options:
    model: Path | None
    patterns: tuple[Source, ...]
    builtin: bool
    thresholds: Source | None
    normalize: str
    screen: bool
    threads: int | None
    max_bytes: int | None
    max_depth: int | None
    timeout: float | None


def source(given: FileOrContent) -> Source:
    return json.dumps(dict(given), indent=1) if isinstance(given, Mapping) else Path(given)


def level_name(level: str | None) -> str:
    """garak spells "none" as None."""
    return "none" if level is None else level
