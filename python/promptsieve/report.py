"""What a scan says."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from enum import Enum
from typing import Any, Literal


class Verdict(str, Enum):
    """What to do with a payload. Each member equals its string."""

    ALLOW = "allow"
    FLAG = "flag"
    BLOCK = "block"

    __str__ = str.__str__


@dataclass(frozen=True, slots=True)
class Signal:
    """The strongest score of one category."""

    category: str
    score: float


@dataclass(frozen=True, slots=True)
class Finding:
    """A suspect span, and the pattern that explains it."""

    path: str
    """A JSON Pointer to the field; "" for a plain string."""
    in_key: bool
    """Whether the span lies in the member's key, not in its value."""
    start: int
    """With `end`, a slice of the field's Python string."""
    end: int
    category: str
    score: float
    method: Literal["exact", "semantic"]
    pattern_id: str
    pattern: str
    similarity: float
    via: list[str] = field(hash=False)
    """The disguises that were removed, such as "base64"."""
    text: str = field(repr=False)
    """The span. Left out of `repr` and `Report.to_dict`, so that logs don't hold it."""


@dataclass(frozen=True, slots=True)
class Report:
    """The result of a scan."""

    verdict: Verdict
    score: float
    """The highest score in the payload, from 0 to 1, also when it is allowed."""
    signals: list[Signal] = field(hash=False)
    """One for each category among the findings, strongest first."""
    findings: list[Finding] = field(hash=False)
    """In document order. Empty when the payload is allowed."""
    hook: str
    _redact: Callable[[float | None], Any] = field(repr=False, compare=False)

    def redact(self, *, timeout: float | None = None) -> Any:
        """A copy of the payload with each offending sentence replaced by "[removed]". It scans clean."""
        return self._redact(timeout)

    def to_dict(self) -> dict[str, Any]:
        """The members of the command line's JSON."""
        findings = [{k: v for k, v in asdict(finding).items() if k != "text"} for finding in self.findings]
        signals = [asdict(signal) for signal in self.signals]
        return {"verdict": self.verdict.value, "score": self.score, "signals": signals, "findings": findings}
