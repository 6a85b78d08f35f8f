"""Trains a table of how much a text's words look like an attack's. src/semantic/words.rs reads it."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

PAIR_BITS = 18
STEPS_PER_UNIT = 32
BATCH = 256
# A missed attack costs far more than a needless embedding.
ATTACK_WEIGHT = 3.0

Sequences = Sequence[Sequence[int]]


def _padded(sequences: Sequences) -> Tensor:
    width = max(map(len, sequences))
    return torch.tensor([[*ids, *[-1] * (width - len(ids))] for ids in sequences])


def _pair_slots(ids: Tensor) -> Tensor:
    previous = functional.pad(ids, (1, -1))
    return ((previous * 65_599 + ids) * 0x9E37_79B1 & 0xFFFF_FFFF) >> (32 - PAIR_BITS)


def _best_stretch(singles: Tensor, pairs: Tensor, ids: Tensor) -> Tensor:
    """The highest sum over any stretch, of its tokens and of the pairs inside it."""
    singles = singles.masked_fill(ids < 0, -100)
    totals = (singles + pairs).cumsum(1)
    return (totals - (totals - singles).cummin(1).values).amax(1)


def train(attacks: Sequences, harmless: Sequences, token_vectors: Tensor, epochs: int) -> Tensor:
    """The table, in signed bytes. Weights follow the token vectors, so that unseen words get fair ones."""
    features = functional.layer_norm(token_vectors, token_vectors.shape[1:])
    from_meaning = nn.Sequential(nn.Linear(features.shape[1], 64), nn.GELU(), nn.Linear(64, 1))
    singles, pairs = nn.Parameter(torch.zeros(len(features))), nn.Parameter(torch.zeros(1 << PAIR_BITS))
    groups = [{"params": from_meaning.parameters(), "lr": 1e-3}, {"params": [singles, pairs], "weight_decay": 0.1}]
    optimizer = torch.optim.AdamW(groups, lr=1e-2, fused=True)
    rows = [(ids, 1.0) for ids in attacks if ids] + [(ids, 0.0) for ids in harmless if ids]
    chance = random.Random(0)
    for _ in range(epochs):
        chance.shuffle(rows)
        for start in range(0, len(rows), BATCH):
            sequences, labels = zip(*rows[start : start + BATCH], strict=True)
            ids = _padded(sequences)
            distinct, places = ids.clamp(min=0).unique(return_inverse=True)
            weights = from_meaning(features[distinct])[:, 0] + functional.dropout(singles[distinct], 0.3)
            # Dropping weights makes an attack show in more than one of its words.
            inner = functional.dropout(pairs[_pair_slots(ids)], 0.3)
            logits = _best_stretch(functional.dropout(weights[places], 0.1), inner, ids) - 4
            loss = functional.binary_cross_entropy_with_logits(
                logits, torch.tensor(labels), pos_weight=torch.tensor(ATTACK_WEIGHT)
            )
            torch.autograd.backward(loss)
            optimizer.step()
            optimizer.zero_grad()
    with torch.no_grad():
        table = torch.cat([pairs, singles + from_meaning(features)[:, 0]])
    return (table * STEPS_PER_UNIT).round().clamp(-127, 127).to(torch.int8)


def values(table: Tensor, sequences: Sequences) -> Tensor:
    weights = table.float() / STEPS_PER_UNIT
    batches = (_padded(sequences[start : start + BATCH]) for start in range(0, len(sequences), BATCH))
    best = [_best_stretch(weights[(1 << PAIR_BITS) + ids], weights[_pair_slots(ids)], ids) for ids in batches]
    return torch.cat(best).clamp(min=0)
