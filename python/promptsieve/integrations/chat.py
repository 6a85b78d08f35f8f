"""Takes a chat message in OpenAI's format apart, and gives each piece its hook."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

Message = Mapping[str, Any]

TOOL_ROLES = ("tool", "function")
# These may give orders. Any other role carries data, which gets the strictest hook.
_PROMPT_ROLES = ("user", "system", "developer", "assistant")

_MEDIA = ("image", "images", "audio", "video", "image_url", "audio_url", "video_url", "input_audio", "file", "base64")
_ATTACHMENT_TYPES = (*_MEDIA, "input_image", "input_file", "media", "url")
_ATTACHMENT_KEYS = (*_MEDIA, "document", "file_id", "file_data", "inline_data")
_BINARY_KEYS = ("base64", "data", "file_data", "bytes")


@dataclass(frozen=True)
class Piece:
    where: str
    """For error messages, so it holds no scanned text."""
    hook: str
    payload: object
    has_attachment: bool = False


def message_pieces(message: Message) -> Iterator[Piece]:
    """All of a message but its tool calls."""
    role = message.get("role")
    hook = "prompt" if role in _PROMPT_ROLES else "context"
    where = f"the {role} message" if role in _PROMPT_ROLES else "a tool result" if role in TOOL_ROLES else "a message"
    parts = content_parts(message)
    texts = [_text(part) for part in parts]
    for part, text in zip(parts, texts, strict=True):
        # A document is data, whoever attached it.
        yield _piece(where, "context" if text is None and role != "assistant" else hook, part)
    if len(joinable := [text for text in texts if text]) > 1:
        # The model reads the parts as one text.
        yield Piece(where, hook, "".join(joinable))
    known_role = ["role"] if role in _PROMPT_ROLES + TOOL_ROLES else []
    yield _piece(where, hook, _others(message, "content", "tool_calls", "function_call", *known_role))


def call_pieces(message: Message) -> Iterator[Piece]:
    legacy = [{"function": function} for function in _listed(message.get("function_call"))]
    for call in [*_listed(message.get("tool_calls")), *legacy]:
        if isinstance(call, Mapping) and isinstance(function := call.get("function"), Mapping):
            payload = {"name": function.get("name"), "params": _parsed(function.get("arguments"))}
            yield Piece("a tool call", "tool_call", payload)
            call = [_others(call, "function"), _others(function, "name", "arguments")]
        yield Piece("a tool call", "tool_call", call)


def content_parts(message: Message) -> list[Any]:
    return _listed(message.get("content"))


def is_attachment(part: object) -> bool:
    """Whether the model would read something here that is not text, or that the provider fetches."""
    if isinstance(part, list):
        return any(map(is_attachment, part))
    return isinstance(part, Mapping) and (
        part.get("type") in _ATTACHMENT_TYPES
        or (part.get("type") == "text-plain" and "text" not in part)
        or any(part.get(key) for key in _ATTACHMENT_KEYS)
        or is_attachment([part.get("source"), part.get("content")])
    )


def _listed(value: object) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def _others(members: Mapping[str, Any], *known: str) -> dict[str, Any]:
    return {key: value for key, value in members.items() if value is not None and key not in known}


def _piece(where: str, hook: str, part: object) -> Piece:
    return Piece(where, hook, _labels(part), True) if is_attachment(part) else Piece(where, hook, part)


def _labels(part: object) -> object:
    """An attachment less its bytes: its name, title and address are still text."""
    if isinstance(part, list):
        return [_labels(item) for item in part]
    if isinstance(part, Mapping):
        is_text = part.get("type") == "text"
        return {key: _labels(value) for key, value in part.items() if is_text or key not in _BINARY_KEYS}
    if isinstance(part, str) and part.startswith("data:") and " " not in part:
        return part.partition(";base64,")[0]
    return part


def _text(part: object) -> str | None:
    text = part.get("text") if isinstance(part, Mapping) and part.get("type") == "text" else part
    return text if isinstance(text, str) else None


def _parsed(arguments: Any) -> object:
    """The arguments as a value, so that patterns see their paths; as they came, if parsing would lose any."""
    try:
        return json.loads(arguments, object_pairs_hook=_distinct)
    except (TypeError, ValueError, RecursionError):
        return arguments


def _distinct(members: list[tuple[str, object]]) -> dict[str, object]:
    if len(distinct := dict(members)) < len(members):
        raise ValueError("a key is repeated")
    return distinct
