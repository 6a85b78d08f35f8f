"""The policy that the integrations share: what stops a conversation, and what is redacted."""

import asyncio
import hashlib
import json
import time
from collections.abc import Collection, Sequence
from typing import Literal, TypedDict

from ..errors import Error, OptionError, ScanTimeoutError
from ..report import Report, Verdict
from ..scanner import Scanner
from .chat import TOOL_ROLES, Message, Piece, call_pieces, content_parts, is_attachment, message_pieces

_MOST_REMEMBERED = 100_000


class RejectedError(Error):
    """The guard stopped something. `report` says why, unless it was an attachment that can't be scanned."""

    kind = "rejected"

    def __init__(self, message: str, report: Report | None = None) -> None:
        super().__init__(message)
        self.report = report


class GuardOptions(TypedDict, total=False):
    """The keywords of `Guard`."""

    timeout: float
    stop_on: Literal["flag", "block"]
    redact_tool_results: bool
    allow_attachments: bool
    trusted_roles: Collection[str]


class Guard:
    """Checks chat messages in OpenAI's format, and raises `promptsieve.Error` unless all of them may pass.

    Args:
        scanner: Default: `Scanner()`.
        timeout: The seconds that one check may take.
        stop_on: "block" lets flagged text through.
        redact_tool_results: Redacts a suspect tool result instead of stopping.
        allow_attachments: Lets images, audio and files through unread.
        trusted_roles: Messages of these roles are not scanned. Their tool calls still are.
    """

    def __init__(
        self,
        scanner: Scanner | None = None,
        *,
        timeout: float = 5.0,
        stop_on: Literal["flag", "block"] = "flag",
        redact_tool_results: bool = False,
        allow_attachments: bool = False,
        trusted_roles: Collection[str] = (),
    ) -> None:
        if stop_on not in ("flag", "block"):
            raise OptionError(f'stop_on is "flag" or "block", not {stop_on!r}')
        if not isinstance(redact_tool_results, bool) or not isinstance(allow_attachments, bool):
            raise OptionError("redact_tool_results and allow_attachments are true or false")
        self.trusted_roles = (trusted_roles,) if isinstance(trusted_roles, str) else tuple(trusted_roles)
        self._scanner = scanner or Scanner()
        self._timeout = float(timeout)
        self._stopping = {Verdict(stop_on), Verdict.BLOCK}
        self._redact_tool_results = redact_tool_results
        self._allow_attachments = allow_attachments
        # Each turn brings the whole conversation again.
        self._passed: set[bytes] = set()

    def check(self, messages: Sequence[Message], definitions: Sequence[object] = ()) -> list[Message]:
        """Returns the messages to pass on. `definitions` are the tools and schemas that the model is shown."""
        return self._check(messages, definitions, time.monotonic() + self._timeout)

    async def acheck(self, messages: Sequence[Message], definitions: Sequence[object] = ()) -> list[Message]:
        """`check` on a worker thread. The wait for the thread counts towards the timeout."""
        checking = asyncio.to_thread(self._check, messages, definitions, time.monotonic() + self._timeout)
        try:
            return await asyncio.wait_for(checking, self._timeout)
        except asyncio.TimeoutError as late:
            raise ScanTimeoutError(f"the scan did not finish within {self._timeout}s") from late

    def _check(self, messages: Sequence[Message], definitions: Sequence[object], deadline: float) -> list[Message]:
        pieces = [Piece("a tool definition or request option", "context", one) for one in definitions]
        checked = []
        for message in messages:
            if message.get("role") not in self.trusted_roles:
                if self._redact_tool_results and message.get("role") in TOOL_ROLES:
                    message = self._redacted(message, deadline)
                pieces.extend(message_pieces(message))
            pieces.extend(call_pieces(message))
            checked.append(message)
        for piece in pieces:
            if piece.has_attachment and not self._allow_attachments:
                raise RejectedError(f"{piece.where} has an attachment, which can't be scanned; see allow_attachments")
        for index, report in self._suspects(pieces, deadline).items():
            categories = ", ".join(signal.category for signal in report.signals)
            raise RejectedError(f"prompt injection in {pieces[index].where}: {categories} ({report.verdict})", report)
        return checked

    def _redacted(self, message: Message, deadline: float) -> Message:
        parts = list(content_parts(message))
        pieces = [Piece("a tool result", "context", None if is_attachment(part) else part) for part in parts]
        suspects = self._suspects(pieces, deadline)
        for index, report in suspects.items():
            parts[index] = report.redact(timeout=_time_left(deadline))
        if not suspects:
            return message
        return {**message, "content": parts if isinstance(message["content"], list) else parts[0]}

    def _suspects(self, pieces: Sequence[Piece], deadline: float) -> dict[int, Report]:
        """The reports that stop, by the index of their piece."""
        digests = [_digest(piece) for piece in pieces]
        new = [index for index, digest in enumerate(digests) if digest not in self._passed]
        payloads, hooks = [pieces[index].payload for index in new], [pieces[index].hook for index in new]
        reports = self._scanner.scan_batch(payloads, hooks, timeout=_time_left(deadline))
        suspects = {at: report for at, report in zip(new, reports, strict=True) if report.verdict in self._stopping}
        if len(self._passed) > _MOST_REMEMBERED:
            self._passed.clear()
        self._passed.update(digest for index in new if index not in suspects and (digest := digests[index]))
        return suspects


def _time_left(deadline: float) -> float:
    return max(0.0, deadline - time.monotonic())


def _digest(piece: Piece) -> bytes | None:
    try:
        return hashlib.sha256(json.dumps([piece.hook, piece.payload]).encode()).digest()
    except (TypeError, ValueError, RecursionError):
        # The scanner says what is wrong with it.
        return None
