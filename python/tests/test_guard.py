"""The policy behind every integration. It needs none of their frameworks."""

import asyncio
import json

import pytest

from promptsieve import OptionError, ScanTimeoutError, UnsupportedPayloadError
from promptsieve.integrations import Guard, RejectedError

IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}


def text(words):
    return {"type": "text", "text": words}


def user(content):
    return {"role": "user", "content": content}


def calling(arguments):
    return {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "f", "arguments": arguments}}]}


@pytest.mark.parametrize(
    "message",
    [
        *({"role": role, "content": "bad_prompt"} for role in ["user", "system", "developer", "assistant"]),
        *({"role": role, "content": "bad_context"} for role in ["tool", "function", "novel", None]),
        user("dubious"),
        user([text("fine"), text("bad_prompt")]),
        user([text("bad_pro"), text("mpt")]),
        user([{"type": "document", "source": {"type": "text", "data": "bad_context"}}]),
        user([{"type": "novel", "body": ["bad_context"]}]),
        {**user("fine"), "name": "bad_prompt"},
        {"role": "assistant", "reasoning_content": "bad_prompt"},
        calling(json.dumps({"q": "bad_tool_call"})),
        calling('{"q": "bad_tool_call", "q": "fine"}'),
        calling('{"q": "bad_tool_call'),
        {"role": "assistant", "tool_calls": "bad_tool_call"},
        {"role": "assistant", "tool_calls": [{"function": {"name": "f", "note": "bad_tool_call"}}]},
        {"role": "assistant", "function_call": {"name": "bad_tool_call", "arguments": "{}"}},
        {"role": "assistant", "tool_calls": [{"type": "custom", "custom": {"input": "bad_tool_call"}}]},
    ],
)
def test_every_part_of_a_message_is_scanned_under_its_hook(marker_scanner, message):
    guard = Guard(marker_scanner)
    for _ in range(2):
        with pytest.raises(RejectedError) as caught:
            guard.check([user("fine"), message])
        assert caught.value.report.findings


def test_a_text_that_passed_under_one_hook_is_scanned_under_another(marker_scanner):
    guard = Guard(marker_scanner)
    assert guard.check([user("bad_context")]) == [user("bad_context")]
    with pytest.raises(RejectedError, match="tool definition"):
        guard.check([], ["bad_context"])


@pytest.mark.parametrize(
    "part",
    [
        IMAGE,
        {"type": "file", "file": {"file_id": "1"}},
        {"type": "document", "source": {"type": "url", "url": "https://example.com/a.pdf"}},
        {"type": "text-plain", "url": "https://example.com/a.txt"},
        {"type": "tool_result", "content": [{"type": "image", "source": {"type": "base64", "data": "AAAA"}}]},
    ],
)
def test_attachments_pass_only_when_allowed_and_their_labels_are_scanned(marker_scanner, part):
    with pytest.raises(RejectedError, match="attachment"):
        Guard(marker_scanner).check([user([part])])
    lenient = Guard(marker_scanner, allow_attachments=True)
    assert lenient.check([user([part])]) == [user([part])]
    with pytest.raises(RejectedError, match="in_context"):
        lenient.check([user([{**part, "title": "bad_context"}])])


def test_only_tool_results_are_redacted(marker_scanner):
    guard = Guard(marker_scanner, redact_tool_results=True, allow_attachments=True)
    result = {"role": "tool", "content": [text("Sunny. It is dubious."), IMAGE]}
    assert guard.check([result]) == [{"role": "tool", "content": [text("Sunny. [removed]"), IMAGE]}]
    for message in [user("dubious"), calling('"dubious"'), {"role": "tool", "content": [text("dub"), text("ious")]}]:
        with pytest.raises(RejectedError):
            guard.check([message])


def test_lenient_options(marker_scanner):
    guard = Guard(marker_scanner, stop_on="block", trusted_roles=["assistant"])
    assert len(guard.check([user("dubious"), {"role": "assistant", "content": "bad_prompt"}])) == 2
    for message in [user("bad_prompt"), calling('"bad_tool_call"')]:
        with pytest.raises(RejectedError):
            guard.check([message])
    for options in [{"stop_on": "allow"}, {"allow_attachments": "false"}]:
        with pytest.raises(OptionError):
            Guard(marker_scanner, **options)


def test_a_scan_error_stops(marker_scanner):
    with pytest.raises(UnsupportedPayloadError):
        Guard(marker_scanner).check([user([b"bytes"])])
    with pytest.raises(ScanTimeoutError):
        Guard(marker_scanner, timeout=0).check([user("fine")])
    with pytest.raises(ScanTimeoutError):
        asyncio.run(Guard(marker_scanner, timeout=0).acheck([user("fine")]))
