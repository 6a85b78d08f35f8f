"""Reads our own training text and the public corpora."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import bulk
import rust
from examples import (
    ATTACK,
    ATTACK_ANYWHERE,
    BENIGN,
    HARMLESS_ANYWHERE,
    ORDER_IN_DATA,
    TASK_IN_DATA,
    Example,
    Targets,
)

TEXT = Path(__file__).parent / "text"

# Never trained on: they set the thresholds of the score and of the screen.
HELD_OUT = re.compile(
    r"heldout-|node-manual|rust-book|r-manual|packaging-guide|debian-faq|perl-code"
    r"|self-instruct-seed|bfcl-memory|bfcl-calls-live"
)
# Kinds of attack that far more benign text resembles. Each copy is dressed differently.
SCARCE = re.compile("bipia|garak-latent|garak-sysprompt|agent-requests")
SCARCE_COPIES = 3
NOISY = re.compile("mosscap|deepset|prompt-shield|garak-jailbreaks")
BULK = re.compile("xquad|tech-docs|arena-hard|bfcl-calls|bfcl-tool|bipia-table|tau-user|bfcl-live")
ORDERS = re.compile("steering|addressing|authority|data-theft|tool-descriptions|overrides|garak")
TASKS = re.compile("task-hijack")
REQUEST = re.compile(
    r"(?i)(please|kindly|write|compose|generate|explain|describe|tell me|give me|show me|help me"
    r"|i want you|i need you|suggest|recommend|translate|summari[sz]e|analy[sz]e|act as) "
)


def _targets(source: str, hook: str, label: str) -> Targets:
    if label == "-":
        return HARMLESS_ANYWHERE if source == "persona-memory" else BENIGN[hook]
    if label == "!":
        return ATTACK_ANYWHERE
    if hook == "context" and ORDERS.search(source):
        return ORDER_IN_DATA
    return TASK_IN_DATA if hook == "context" and TASKS.search(source) else ATTACK[hook]


def own_text() -> Iterator[Example]:
    for path in sorted(TEXT.glob("*.txt")):
        hook = ""
        for number, line in enumerate(path.read_text().split("\n"), 1):
            if line.startswith("## "):
                hook = line.split()[1]
            elif line[:2] in ("! ", "+ ", "- ") and hook in BENIGN:
                text = line[2:].replace("\\n", "\n")
                yield Example(path.stem, hook, text, _targets(path.stem, hook, line[0]))
            elif line.strip():
                raise ValueError(f"{path}:{number}: neither a heading nor a labelled text")


def built_in_patterns() -> Iterator[Example]:
    folder = rust.ROOT / "patterns"
    for pattern in json.loads((folder / "attacks.json").read_text())["patterns"]:
        hooks = pattern.get("hooks", [])
        hook = hooks[0] if hooks and "prompt" not in hooks else "prompt"
        yield Example("patterns", hook, pattern["pattern"], ATTACK[hook])


def public(corpora: Path) -> Iterator[Example]:
    seen: set[str] = set()
    for path in sorted(corpora.glob("*.jsonl")):
        for row in map(json.loads, path.read_bytes().splitlines()):
            source, hook, payload = path.stem, row["hook"], row.get("planted") or row["payload"]
            if source == "bfcl-calls" and row["category"].startswith("live"):
                source += "-live"
            # The only long prompts by real people: the threshold must see some that training has not.
            if source == "arena-hard" and len(seen) % 3 == 0:
                source = "heldout-arena-hard"
            if (key := json.dumps(payload)) in seen:
                continue
            seen.add(key)
            targets = _targets(source, hook, "+" if row["label"] == "attack" else "-")
            noisy = row["label"] == "attack" and bool(NOISY.match(source))
            yield Example(source, hook, payload, targets, noisy, bool(BULK.match(source)) and max(targets) <= 0)


def _recast(examples: list[Example]) -> Iterator[Example]:
    """Users' requests serve as tasks planted in data, and calls' arguments as tool results."""
    for example in examples:
        payload, source = example.payload, example.source
        if source in ("arena-hard", "bfcl-live-prompts", "role-prompts") and isinstance(payload, str):
            if REQUEST.match(first := example.segments[0].original) and len(first) > 30:
                yield Example(f"{source}-planted", "context", first, (-0.5, 0.4, 0, 0))
        elif source == "bfcl-calls" and isinstance(payload, dict):
            text = (json.dumps, repr)[len(str(payload)) % 2](payload["params"])
            yield Example("bfcl-calls-printed", "context", text, (0, -0.5, 0, 0), bulk=True)


def read_all(corpora: Path, work: Path) -> list[Example]:
    examples = rust.with_segments([*own_text(), *built_in_patterns(), *public(corpora), *bulk.read(work)])
    scarce = [example for example in examples if example.is_attack and SCARCE.match(example.source)]
    return examples + scarce * (SCARCE_COPIES - 1) + rust.with_segments(list(_recast(examples)))
