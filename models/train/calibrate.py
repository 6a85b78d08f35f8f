"""Sets the levels of the score, on sources that training has left out."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import rust
from examples import HARMLESS_ANYWHERE, HOOKS, Example
from folder import PROBE_SCALE

# A few long prompts about prompting score as high as attacks, and passing them all would cost a tenth of the recall.
FLAGGED_PAYLOADS = {"prompt": 0.007, "context": 0.005, "tool_call": 0.005, "memory": 0.005}
# A level that passed 95% of unseen manuals would cost about a sixth of the recall on data.
FLAGGED_DOCUMENTS = 0.15
DOCUMENT_BYTES = 100_000
# The held-out calls and notes are mostly bare values. Real ones have keys too, and some of those read like orders.
LOWEST_FLAG = 2.0
FLAG_TO_BLOCK = 2.0


def raw_scores(model: Path, examples: Sequence[Example]) -> list[float]:
    """What the scanner makes of each payload under the probe levels. An exact match is infinite."""
    raws = []
    for report in rust.scan(model, examples):
        exact = any(finding["method"] == "exact" for finding in report["findings"])
        score = min(max(report["score"], 1e-6), 1 - 1e-6)
        raws.append(math.inf if exact else PROBE_SCALE * math.log(score / (1 - score)))
    return raws


def long_documents(examples: Sequence[Example]) -> list[Example]:
    """The plentiful sources of plain text, joined into documents of 100 KB."""
    texts: dict[str, str] = defaultdict(str)
    documents = []
    for example in examples:
        if example.bulk and example.hook == "context" and isinstance(example.payload, str):
            texts[example.source] += example.payload + "\n\n"
            if len(texts[example.source]) >= DOCUMENT_BYTES:
                documents.append(Example(example.source, "context", texts.pop(example.source), HARMLESS_ANYWHERE))
    return documents


def level_passed_by(share: float, scored: Sequence[tuple[Example, float]]) -> float:
    """The lowest level that at most `share` of the payloads pass, as a mean over their sources."""
    sizes = Counter(example.source for example, _ in scored)
    ranked = sorted(((raw, 1 / sizes[e.source]) for e, raw in scored if raw < math.inf), reverse=True)
    passed = np.cumsum([weight for _, weight in ranked]) / len(sizes)
    return ranked[int(np.searchsorted(passed, share, side="right"))][0] + 0.01


def levels(model: Path, unseen: Sequence[Example]) -> dict[str, dict[str, float]]:
    benign = [example for example in unseen if not example.is_attack]
    documents = long_documents(benign)
    scored = list(zip(benign, raw_scores(model, benign), strict=True))
    flags = {hook: level_passed_by(FLAGGED_PAYLOADS[hook], [s for s in scored if s[0].hook == hook]) for hook in HOOKS}
    peaks = sorted(raw_scores(model, documents), reverse=True)
    flags["context"] = max(flags["context"], peaks[int(len(peaks) * FLAGGED_DOCUMENTS)] + 0.01)
    print(f"{sum(peak >= flags['context'] for peak in peaks)} of {len(peaks)} long documents pass the flag level")
    flags = {hook: round(max(flag, LOWEST_FLAG), 2) for hook, flag in flags.items()}
    return {hook: {"flag": flag, "block": round(flag + FLAG_TO_BLOCK, 2)} for hook, flag in flags.items()}
