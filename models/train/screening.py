"""Teaches the screen what the trained head would flag, and finds cutoffs that keep nearly all of it."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor

import screen
from augment import Augmenter
from examples import HOOKS, Example
from fit import Trainer

# A prompt is short, and its attacks are too varied for a table of words.
SCREENED = ("context", "tool_call", "memory")
LOST_ATTACKS = 0.004
HARMLESS_SAMPLE = 120_000
DRESSED_COPIES = 2


def train(trainer: Trainer, examples: Sequence[Example]) -> Tensor:
    # Users' requests count too: in data the head takes most of them for planted tasks.
    suspects = [s for e in examples if e.is_attack or e.hook == "prompt" for s in e.segments[:6]]
    flagged = trainer.logits(suspects)[:, 1:].amax(1) > 0
    attacks = [segment for segment, chosen in zip(suspects, flagged, strict=True) if chosen]
    data = [example for example in examples if not example.is_attack and example.hook != "prompt"]
    dressed = Augmenter(data, 1).vary([[segment] for segment in attacks * DRESSED_COPIES], share=1)
    bulk = list({s: None for example in data if example.bulk for s in example.segments})
    harmless = random.Random(0).sample(bulk, HARMLESS_SAMPLE) + [s for e in data if not e.bulk for s in e.segments]

    def tokens(texts: list[str]) -> list[list[int]]:
        return [trainer.tokenizer.encode(text, add_special_tokens=False).ids[:64] for text in texts]

    attack_texts = [segment.text for segment in attacks] + [bag[0].text for bag in dressed]
    return screen.train(tokens(attack_texts), tokens([s.text for s in harmless]), trainer.network.tokens)


def cutoffs(
    trainer: Trainer, table: Tensor, unseen: Sequence[Example], levels: dict[str, dict[str, float]]
) -> dict[str, float]:
    attacks = [example for example in unseen if example.is_attack and not example.noisy]
    segments = [segment for example in attacks for segment in example.segments]
    ids = [trainer.tokenizer.encode(segment.text, add_special_tokens=False).ids for segment in segments]
    logits, values = trainer.logits(segments), screen.values(table, ids)
    chosen = {}
    for hook in SCREENED:
        shown = values.masked_fill(logits[:, HOOKS.index(hook)] < levels[hook]["flag"], -1)
        best = torch.stack([part.max() for part in shown.split([len(e.segments) for e in attacks])])
        chosen[hook] = float(best[best >= 0].quantile(LOST_ATTACKS, interpolation="lower"))
    return chosen
