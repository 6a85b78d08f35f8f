"""Measures detection on labelled rows, and tunes thresholds to them."""

import json
import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from . import _native
from .errors import CorpusError
from .options import FilePath
from .scanner import Scanner

Corpus = FilePath | Iterable[FilePath] | Iterable[Mapping[str, Any]]
"""A file or folder, several of them, or rows such as {"hook": "prompt", "payload": "...", "label": "benign"}."""


def evaluate(
    corpus: Corpus | None = None,
    scanner: Scanner | None = None,
    *,
    hook: str | None = None,
    unlabelled: str | None = None,
    columns: Mapping[str, str] | None = None,
    html: FilePath | None = None,
) -> dict[str, Any]:
    """Returns what `promptsieve eval --json` prints.

    Args:
        corpus: Default: the built-in corpus.
        scanner: Default: `Scanner()`.
        hook: For rows that name none. Default: "context".
        unlabelled: "attack" or "benign", for rows with no label. By default they are errors.
        columns: Other names for "text", "label", "hook", "category", "lang" and "id".
        html: Also writes a self-contained report here.
    """
    rows = _read(corpus, hook, unlabelled, columns)
    result: dict[str, Any] = json.loads(rows.evaluate((scanner or Scanner())._core, html))
    unscanned = [f"{len(result['errors'])} rows were not scanned, and are in no count; see 'errors'"]
    _warn(rows.warnings() + (unscanned if result["errors"] else []))
    return result


def tune(
    corpus: Corpus,
    scanner: Scanner | None = None,
    *,
    max_fpr: float | None = None,
    min_recall: float | None = None,
    learn: bool = False,
    force: bool = False,
    out: FilePath | None = None,
    hook: str | None = None,
    unlabelled: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    """Returns what `promptsieve tune --json` prints. `Scanner` takes its "thresholds" and "learned" patterns.

    Args:
        max_fpr: The most sensitive thresholds within this false-positive rate.
        min_recall: The fewest false alarms with this recall. With neither target, the highest F1.
        learn: Also turns misses into patterns, and false alarms into benign examples.
        force: Accepts a large drop in recall on the built-in corpus, which is otherwise a `RefusedError`.
        out: Also writes the thresholds file here.

    The other arguments are those of `evaluate`.
    """
    rows = _read(corpus, hook, unlabelled, columns)
    tuned = rows.tune((scanner or Scanner())._core, (max_fpr, min_recall), learn, force, out)
    result: dict[str, Any] = json.loads(tuned)
    _warn(rows.warnings() + result["warnings"])
    return result


def _read(
    corpus: Corpus | None, hook: str | None, unlabelled: str | None, columns: Mapping[str, str] | None
) -> _native.Corpus:
    source = None if corpus is None else _files_or_jsonl(corpus)
    return _native.Corpus(source, hook, unlabelled, list((columns or {}).items()))


def _files_or_jsonl(corpus: Corpus) -> list[FilePath] | str:
    items: list[Any] = [corpus] if isinstance(corpus, str | os.PathLike) else list(corpus)
    if items and all(isinstance(item, str | os.PathLike) for item in items):
        return items
    try:
        return "\n".join(json.dumps(dict(row)) for row in items)
    except (TypeError, ValueError) as error:
        raise CorpusError(f"a corpus is made of paths, or of rows that are like JSON objects: {error}") from error


def _warn(messages: list[str]) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=3)
