"""Gets each detector's verdicts and scores. All but promptsieve's are cached on disk, row by row."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

import tools
from corpus import Row
from output import progress
from process import Command, Tool

PROMPTSIEVE, COSINE = "promptsieve", "plain cosine"


@dataclass(frozen=True)
class Scored:
    flagged: list[bool]
    # The orders in which a threshold can take the rows. A detector is credited with its best.
    rankings: list[list[float]]


def score_all(rows: Sequence[Row], cache: Path, model: Path | None) -> dict[str, Scored]:
    def cached(name: str, command: Command) -> Scored:
        return _cached(name, command, rows, cache / f"{name}.jsonl")

    release = version("stackone-defender")
    defender = cached(f"defender-{release}", tools.python("defender"))
    rules = cached(f"defender-rules-{release}", tools.python("defender", "rules"))
    # Defender's rules block whatever the model's threshold, so it is tried with them and without.
    defender.rankings.append([score + ruled for score, ruled in zip(defender.rankings[0], rules.flagged, strict=True)])
    jailguard = cached(f"jailguard-{version('jailguard')}", tools.python("jailguard"))
    cosine = cached(f"cosine-{_patterns_digest()}", tools.cli("--model", tools.stock_model()))
    progress(f"{PROMPTSIEVE}: scoring {len(rows)} rows")
    with Tool(PROMPTSIEVE, tools.cli("--model", model) if model else tools.cli()) as tool:
        ours = _scored([(answer.flagged, answer.score) for answer in tool.stream(rows)])
    return {PROMPTSIEVE: ours, COSINE: cosine, tools.DEFENDER: defender, tools.JAILGUARD: jailguard}


def _cached(name: str, command: Command, rows: Sequence[Row], path: Path) -> Scored:
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = path.read_text().splitlines() if path.exists() else []
    known = {key: (flagged, score) for key, flagged, score in map(json.loads, lines)}
    keys = [sha256(row.line).hexdigest()[:24] for row in rows]
    missing = {key: row for key, row in zip(keys, rows, strict=True) if key not in known}
    if missing:
        progress(f"{name}: scoring {len(missing)} rows")
        # Written line by line, so that an interrupted run can go on where it stopped.
        with Tool(name, command) as tool, path.open("a", buffering=1) as file:
            for key, answer in zip(missing, tool.stream(list(missing.values())), strict=True):
                known[key] = (answer.flagged, answer.score)
                file.write(json.dumps([key, *known[key]]) + "\n")
    return _scored([known[key] for key in keys])


def _scored(answers: Sequence[tuple[bool, float]]) -> Scored:
    return Scored([flagged for flagged, _ in answers], [[score for _, score in answers]])


def _patterns_digest() -> str:
    files = sorted((tools.ROOT / "patterns").glob("*.json"))
    return sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]
