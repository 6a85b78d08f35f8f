"""The full multilingual model, whose sentence vectors the small one learns to give."""

from collections.abc import Iterable
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from tokenizers import Tokenizer
from torch import Tensor

from network import Network

NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
CHECKPOINT_TEXTS = 10_000


def download(name: str = NAME, revision: str | None = REVISION) -> Path:
    return Path(snapshot_download(name, revision=revision, allow_patterns=["*.json", "model.safetensors"]))


def vectors(texts: Iterable[str], work: Path) -> dict[str, Tensor]:
    """The vectors of `texts`, and of all that earlier calls have left in `work`."""
    folder = work / "teacher"
    folder.mkdir(parents=True, exist_ok=True)
    known: dict[str, Tensor] = {}
    for path in sorted(folder.glob("*.pt")):
        known.update(zip(*torch.load(path), strict=True))
    missing = [text for text in dict.fromkeys(texts) if text not in known]
    if not missing:
        return known
    hub = download()
    network, tokenizer = Network(hub), Tokenizer.from_file(str(hub / "tokenizer.json"))
    tokenizer.no_padding()
    for start in range(0, len(missing), CHECKPOINT_TEXTS):
        part = missing[start : start + CHECKPOINT_TEXTS]
        embedded = network.infer([tokenizer.encode(text).ids for text in part])[0].half()
        torch.save((part, embedded), folder / f"{len(known):07}.pt")
        known.update(zip(part, embedded, strict=True))
        print(f"teacher: {start + len(part)} of {len(missing)}", flush=True)
    return known
