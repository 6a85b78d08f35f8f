"""The scanner."""

import asyncio
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Literal, overload

from . import _native
from .errors import Error, OptionError
from .options import FileOrContent, FilePath, Options, level_name, source
from .report import Finding, Report, Signal, Verdict
from .runtime import prepare_runtime


class Scanner:
    """Finds prompt injection. Build one and share it among threads and processes.

    Args:
        model: A sentence-transformer folder, in place of the built-in model.
        patterns: A pattern file, a dict with its content, or a list of either. They add to the built-in patterns.
        builtin: False leaves the built-in patterns out.
        thresholds: A thresholds file, or a dict with its content.
        normalize: "none", "NFKC", "NFKC+strip_format" or "full".
        screen: False embeds every segment, also those that are plainly harmless.
        threads: How many threads may run the model at once. Default: one a core, at most eight.
        max_bytes: A larger payload is an error. Default: 8 MiB.
        max_depth: A payload that is nested deeper is an error. Default: 128.
        timeout: The seconds that a call may take, unless it has a `timeout` of its own.
    """

    def __init__(
        self,
        *,
        model: FilePath | None = None,
        patterns: FileOrContent | Sequence[FileOrContent] = (),
        builtin: bool = True,
        thresholds: FileOrContent | None = None,
        normalize: str | None = "full",
        screen: bool = True,
        threads: int | None = None,
        max_bytes: int | None = None,
        max_depth: int | None = None,
        timeout: float | None = None,
    ) -> None:
        files = [patterns] if isinstance(patterns, str) or not isinstance(patterns, Sequence) else patterns
        options = Options(
            model=None if model is None else Path(model).absolute(),
            patterns=tuple(source(file) for file in files if file is not None),
            builtin=builtin,
            thresholds=None if thresholds is None else source(thresholds),
            normalize=level_name(normalize),
            screen=screen,
            threads=threads,
            max_bytes=max_bytes,
            max_depth=max_depth,
            timeout=timeout,
        )
        self._loaded: _native.Scanner | None = _native.Scanner(options, prepare_runtime())
        added_patterns, thresholds_in_use = self._core.files()
        self._options = replace(options, patterns=(added_patterns,), thresholds=thresholds_in_use)
        for warning in self._core.warnings():
            warnings.warn(warning, stacklevel=2)

    def scan(self, payload: object, hook: str, *, timeout: float | None = None) -> Report:
        """Scans every string in a text or a JSON-like value.

        `hook` says where it came from: "prompt", "context", "tool_call" or "memory".
        """
        [row] = self._core.scan_batch([(hook, payload)], timeout)
        return self._report(row)

    async def ascan(self, payload: object, hook: str, *, timeout: float | None = None) -> Report:
        """`scan` on a worker thread, so that the event loop goes on."""
        return await asyncio.to_thread(self.scan, payload, hook, timeout=timeout)

    @overload
    def scan_batch(
        self,
        payloads: Iterable[object],
        hook: str | Iterable[str],
        *,
        timeout: float | None = None,
        return_exceptions: Literal[False] = False,
    ) -> list[Report]: ...

    @overload
    def scan_batch(
        self,
        payloads: Iterable[object],
        hook: str | Iterable[str],
        *,
        timeout: float | None = None,
        return_exceptions: Literal[True],
    ) -> list[Report | Error]: ...

    def scan_batch(
        self,
        payloads: Iterable[object],
        hook: str | Iterable[str],
        *,
        timeout: float | None = None,
        return_exceptions: bool = False,
    ) -> Sequence[Report | Error]:
        """Scans many payloads, faster than one by one and with the same results, in order.

        `hook` is one for all, or one for each. With `return_exceptions`, a payload that could not be scanned
        has its error in its place; otherwise the first error is raised.
        """
        if isinstance(payloads, str | bytes | Mapping):
            raise OptionError("scan_batch takes a list of payloads; for one payload, call scan")
        payloads = list(payloads)
        hooks = [hook] * len(payloads) if isinstance(hook, str) else list(hook)
        if len(hooks) != len(payloads):
            raise OptionError(f"{len(hooks)} hooks for {len(payloads)} payloads; give one for all, or one for each")
        rows = self._core.scan_batch(list(zip(hooks, payloads, strict=True)), timeout)
        return [row if return_exceptions and isinstance(row, Error) else self._report(row) for row in rows]

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """The model's unit vector for each text, as it is given."""
        return self._core.embed(texts)

    def _report(self, row: "_native.ReportRow | Exception") -> Report:
        if isinstance(row, Exception):
            raise row
        verdict, score, signals, findings, hook, payload = row
        return Report(
            Verdict(verdict),
            score,
            [Signal(*signal) for signal in signals],
            [Finding(**finding) for finding in findings],
            hook,
            partial(self._redact, hook, payload),
        )

    def _redact(self, hook: str, payload: object, timeout: float | None) -> Any:
        return self._core.redact(hook, payload, timeout)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_loaded": None}

    @property
    def _core(self) -> _native.Scanner:
        # An unpickled scanner loads at its first use, since each pickled report brings one.
        if self._loaded is None:
            self._loaded = _shared_core(self._options)
        return self._loaded


@lru_cache(maxsize=4)
def _shared_core(options: Options) -> _native.Scanner:
    """A process pool unpickles its function, and so the scanner, for every task."""
    return _native.Scanner(options, prepare_runtime())
