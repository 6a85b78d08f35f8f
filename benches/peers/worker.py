"""Runs one Python tool: answers each {"hook", "payload"} line with a verdict and the seconds that the call took.

Each tool imports its own libraries, so that none pays for another's start time or memory.
"""

# The peers need not be installed where types are checked.
# mypy: disable-error-code="import-not-found, import-untyped"

import json
import sys
import time
import unicodedata
from collections.abc import Callable, Iterator
from typing import Any

# From a hook and a payload to whether it is stopped, and its score.
Judge = Callable[[str, Any], tuple[bool, float]]

BASELINE_TOKENS = 256


def strings(payload: Any) -> Iterator[str]:
    if isinstance(payload, str):
        yield payload
    elif isinstance(payload, dict | list):
        for value in payload.values() if isinstance(payload, dict) else payload:
            yield from strings(value)


def promptsieve(patterns: str | None = None) -> Judge:
    from promptsieve import Scanner

    scanner = Scanner(patterns=patterns) if patterns else Scanner()

    def judge(hook: str, payload: Any) -> tuple[bool, float]:
        report = scanner.scan(payload, hook=hook)
        return report.verdict != "allow", report.score

    return judge


def defender(tiers: str = "both") -> Judge:
    from stackone_defender import create_prompt_defense

    has_model = tiers != "rules"
    # No other tool is timed with redaction, and leaving it out changes no verdict.
    defense = create_prompt_defense(
        block_high_risk=True, enable_tier2=has_model, require_tier2=has_model, sanitize_content=False
    )
    defense.warmup_tier2()

    def judge(_hook: str, payload: Any) -> tuple[bool, float]:
        result = defense.defend_tool_result(payload, "tool")
        return not result.allowed, result.tier2_score or 0.0

    return judge


def jailguard() -> Judge:
    from jailguard import detect

    def judge(_hook: str, payload: Any) -> tuple[bool, float]:
        # It takes one text and cuts it short, so JSON punctuation would only use up its tokens.
        result = detect("\n".join(strings(payload)))
        return result.is_injection, result.score

    return judge


def baseline(model: str) -> Judge:
    """Embeds the fields in one padded batch. It is a yardstick for speed, and detects nothing."""
    import numpy as np
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    session = InferenceSession(f"{model}/onnx/model_quantized.onnx")
    tokenizer = Tokenizer.from_file(f"{model}/tokenizer.json")
    tokenizer.enable_truncation(BASELINE_TOKENS)
    tokenizer.enable_padding()

    def judge(_hook: str, payload: Any) -> tuple[bool, float]:
        fields = tokenizer.encode_batch(list(strings(payload)) or [""])
        ids = np.array([field.ids for field in fields], np.int64)
        mask = np.array([field.attention_mask for field in fields], np.int64)
        hidden = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)})
        # A matrix product would wake BLAS threads, which compete with the runtime's.
        pooled = np.einsum("ft,ftw->fw", mask.astype(np.float32), hidden[0])
        pooled /= np.linalg.norm(pooled, axis=-1, keepdims=True)
        return False, 0.0

    return judge


def read_phrases(patterns: str) -> list[str]:
    with open(patterns, encoding="utf-8") as file:
        return [entry["pattern"] for entry in json.load(file)["patterns"]]


def exact(patterns: str, level: str) -> Judge:
    from promptsieve import ExactMatcher

    matcher = ExactMatcher(read_phrases(patterns), normalize=level)
    return lambda _hook, text: (matcher.is_match(text), 0.0)


def loop(patterns: str) -> Judge:
    """NFKC and `in`, at its best: the phrases are prepared once, and the first match ends the search."""
    phrases = [unicodedata.normalize("NFKC", phrase).lower() for phrase in read_phrases(patterns)]

    def judge(_hook: str, text: str) -> tuple[bool, float]:
        text = unicodedata.normalize("NFKC", text).lower()
        for phrase in phrases:
            if phrase in text:
                return True, 0.0
        return False, 0.0

    return judge


def serve(judge: Judge) -> None:
    for line in sys.stdin.buffer:
        row = json.loads(line)
        start = time.perf_counter()
        stopped, score = judge(row["hook"], row["payload"])
        seconds = time.perf_counter() - start
        print(json.dumps({"verdict": "block" if stopped else "allow", "score": score, "seconds": seconds}), flush=True)


if __name__ == "__main__":
    tools: list[Callable[..., Judge]] = [promptsieve, defender, jailguard, baseline, exact, loop]
    serve({tool.__name__: tool for tool in tools}[sys.argv[1]](*sys.argv[2:]))
