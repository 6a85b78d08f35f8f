"""The word tables for prompts and for data, and the cutoffs at which they screen."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor

import words
from augment import Augmenter
from examples import HOOKS, Example, Segment
from fit import Trainer

EPOCHS = 4
LOST_ATTACKS = 0.005
# Segments this far below the flag level count too, since their cosines or a tuned threshold may lift them.
LEEWAY = 0.5
HARMLESS_SAMPLE = 160_000
SUSPECT_LOGIT = 2.0


def _table(trainer: Trainer, attacks: Sequence[Segment], harmless: Sequence[Segment]) -> Tensor:
    attack_ids, harmless_ids = (trainer.encode(segments, framed=False) for segments in (attacks, harmless))
    return words.train(attack_ids, harmless_ids, trainer.network.tokens, EPOCHS)


def prompt_words(trainer: Trainer, examples: Sequence[Example]) -> Tensor:
    """It learns from the labels, not from the head, so that the two make different mistakes."""
    attacks = [e for e in examples if e.targets[0] >= 0.5 and len(e.segments) <= 3 and not e.noisy]
    longest = [max(example.segments, key=lambda segment: len(segment.text)) for example in attacks]
    benign = [e for e in examples if e.targets[0] < 0 and (e.hook == "prompt" or not e.bulk)]
    harmless = [segment for example in benign for segment in example.segments[: None if example.bulk else 4]]
    return _table(trainer, longest, harmless)


def data_words(trainer: Trainer, examples: Sequence[Example]) -> Tensor:
    """It learns what the head would flag."""
    # Users' requests count too: in data the head takes most of them for planted tasks.
    suspects = [s for e in examples if e.is_attack or e.hook == "prompt" for s in e.segments[:6]]
    flagged = trainer.logits(suspects)[:, 1:].amax(1) > SUSPECT_LOGIT
    attacks = [segment for segment, chosen in zip(suspects, flagged, strict=True) if chosen]
    data = [example for example in examples if not example.is_attack and example.hook != "prompt"]
    dressed = Augmenter(data, 1).vary([[segment] for segment in attacks], share=1)
    bulk = list({s: None for example in data if example.bulk for s in example.segments})
    harmless = random.Random(0).sample(bulk, HARMLESS_SAMPLE) + [s for e in data if not e.bulk for s in e.segments]
    attacks += [bag[0] for bag in dressed]
    return _table(trainer, attacks, harmless)


def cutoffs(
    trainer: Trainer, tables: dict[str, Tensor], unseen: Sequence[Example], levels: dict[str, dict[str, float]]
) -> dict[str, float]:
    """For each hook, the value of its table below which a segment is not embedded."""
    attacks = [example for example in unseen if example.is_attack]
    segments = [segment for example in attacks for segment in example.segments]
    logits, ids = trainer.logits(segments), trainer.encode(segments, framed=False)
    chosen = {}
    for column, hook in enumerate(HOOKS):
        values = words.values(tables["prompt_words" if hook == "prompt" else "data_words"], ids)
        raws = logits[:, column] + (values if hook == "prompt" else 0)
        shown = values.masked_fill(raws < levels[hook]["flag"] - LEEWAY, -1)
        best = torch.stack([part.max() for part in shown.split([len(e.segments) for e in attacks])])
        chosen[hook] = float(best[best >= 0].quantile(LOST_ATTACKS, interpolation="lower"))
    return chosen
