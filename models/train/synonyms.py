"""Swaps tokens for their neighbours in the teacher's table, which are mostly synonyms and translations."""

import random

from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

NEIGHBOURS = 8
LEAST_COSINE = 0.45
# Short English words decide labels, and their neighbours don't mean the same: "my" is nearest to "your".
FEWEST_ASCII_LETTERS = 5
SHARE_OF_TEXTS = 0.3
SHARE_OF_TOKENS = 0.3


class Synonyms:
    def __init__(self, tokenizer: Tokenizer, tokens: Tensor, seed: int) -> None:
        self.random = random.Random(seed)
        units = functional.normalize(tokens - tokens.mean(0)).bfloat16()
        self.near: dict[int, list[int]] = {}
        ids = [index for piece, index in tokenizer.get_vocab().items() if _is_word(piece.lstrip("▁"))]
        for start in range(0, len(ids), 1_000):
            part = ids[start : start + 1_000]
            cosines, others = (units[part] @ units.T).topk(NEIGHBOURS + 1)
            for index, close, row in zip(part, cosines[:, 1:] >= LEAST_COSINE, others[:, 1:], strict=True):
                self.near[index] = row[close].tolist()

    def swap(self, ids: list[int]) -> list[int]:
        if self.random.random() > SHARE_OF_TEXTS:
            return ids
        return [
            self.random.choice(self.near.get(one) or [one]) if self.random.random() < SHARE_OF_TOKENS else one
            for one in ids
        ]


def _is_word(piece: str) -> bool:
    return piece.isalpha() and len(piece) >= (FEWEST_ASCII_LETTERS if piece.isascii() else 2)
