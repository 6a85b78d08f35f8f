"""Measures a finished model folder on the sources that training has left out."""

import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import torch

import rust
import teacher
from examples import Example
from fit import Trainer

SIMILARITY_SAMPLE = 2_000


def flagged(model: Path, examples: Sequence[Example], *options: str) -> list[bool]:
    return [report["verdict"] != "allow" for report in rust.scan(model, examples, *options)]


def print_rates(model: Path, fp32: Path, unseen: Sequence[Example]) -> None:
    screened, full = flagged(model, unseen), flagged(model, unseen, "--no-screen")
    groups: dict[tuple[str, str, str], list[int]] = defaultdict(list)
    for row, example in enumerate(unseen):
        groups["attack" if example.is_attack else "benign", example.hook, example.source].append(row)
    print(f"{'':6} {'hook':9} {'source':30} {'rows':>5} flagged  with no screen")
    for (label, hook, source), rows in sorted(groups.items()):
        rates = [sum(verdicts[row] for row in rows) / len(rows) for verdicts in (screened, full)]
        print(f"{label:6} {hook:9} {source:30} {len(rows):5} {rates[0]:7.1%} {rates[1]:7.1%}")
    short = [row for row, example in enumerate(unseen) if len(example.segments) <= 8]
    unrounded = flagged(fp32, [unseen[row] for row in short])
    agreeing = sum(full[row] == verdict for row, verdict in zip(short, unrounded, strict=True))
    print(f"int8 and fp32 agree on {agreeing / len(short):.2%} of {len(short)} rows")


def print_similarity(trainer: Trainer, unseen: Sequence[Example], work: Path) -> None:
    chance = random.Random(0)
    segments = [chance.choice(example.segments) for example in chance.sample(unseen, SIMILARITY_SAMPLE)]
    wanted = teacher.vectors((segment.original for segment in segments), work)
    vectors = trainer.network.infer(trainer.encode(segments))[0]
    cosines = (vectors * torch.stack([wanted[segment.original] for segment in segments])).sum(1)
    print(f"mean cosine to the teacher on {len(segments)} unseen segments: {cosines.mean():.3f}")
