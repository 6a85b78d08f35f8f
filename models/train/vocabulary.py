"""Prunes the teacher's vocabulary to the lower-case, unaccented text that the scanner embeds."""

import json
import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from torch import Tensor

SIZE = 48_000
# In the teacher's order, but in capitals, so that no scanned text spells one.
SPECIAL = ["[CLS]", "[PAD]", "[SEP]", "[UNK]"]
# The teacher's own frequencies count as a text of this many tokens, for words that ours lacks.
PRIOR_TOKENS = 1_500_000


def _fold(piece: str) -> str:
    def plain(letter: str) -> str:
        base = unicodedata.normalize("NFD", letter)[0]
        return base if base.isascii() else letter

    return "".join(map(plain, piece.casefold()))


def _tokenizer(model: models.Model) -> Tokenizer:
    tokenizer = Tokenizer(model)
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()])
    tokenizer.post_processor = processors.TemplateProcessing(single="[CLS] $A", special_tokens=[("[CLS]", 0)])
    return tokenizer


def _longest_match(pieces: list[str]) -> Tokenizer:
    """WordPiece picks nine in ten of the teacher's tokens, and loads in 30 MB less than its Unigram model."""
    ids = {piece: index for index, piece in enumerate(SPECIAL + pieces)}
    return _tokenizer(models.WordPiece(ids, continuing_subword_prefix="", max_input_chars_per_word=1_000_000))


def prune(hub: Path, texts: Iterable[str]) -> tuple[Tokenizer, Tensor]:
    """A tokenizer and its token vectors. Every single character stays, so every script stays readable."""
    vocabulary = json.loads((hub / "tokenizer.json").read_text())["model"]["vocab"]
    spellings: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for index, (piece, score) in enumerate(vocabulary[len(SPECIAL) : -1], len(SPECIAL)):
        spellings[_fold(piece)].append((index, math.exp(score)))
    chances = {piece: sum(chance for _, chance in merged) for piece, merged in spellings.items()}
    scored = [(token, 0.0) for token in SPECIAL] + [(piece, math.log(chance)) for piece, chance in chances.items()]
    whole = _tokenizer(models.Unigram(scored, SPECIAL.index("[UNK]"), False))
    counts = Counter(token for text in texts for token in whole.encode(text).tokens)

    def worth(piece: str) -> float:
        return math.inf if len(piece) == 1 else counts[piece] + PRIOR_TOKENS * chances[piece] / 4

    kept = sorted(chances, key=worth, reverse=True)[: SIZE - len(SPECIAL)]
    table = load_file(hub / "model.safetensors")["embeddings.word_embeddings.weight"]
    rows = list(table[: len(SPECIAL)])
    for piece in kept:
        indices, shares = zip(*spellings[piece], strict=True)
        rows.append(torch.tensor(shares) @ table[list(indices)] / chances[piece])
    return _longest_match(kept), torch.stack(rows)
