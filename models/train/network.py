"""A BERT encoder over packed rows, with a projection for similarity and a head for attacks."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from examples import HOOKS

# Sequences share rows of this many tokens, so no time goes on padding. It is the model's token limit.
ROW = 96
HEAD_WIDTH = 128
FAST_BFLOAT16: bool = torch.cpu._is_avx512_bf16_supported()


@dataclass
class Batch:
    ids: Tensor
    positions: Tensor
    # For each token, its sequence. Padding belongs to one past the last.
    owners: Tensor
    count: int


def pack(sequences: Sequence[Sequence[int]]) -> Batch:
    rows: list[list[tuple[int, int, int]]] = []
    for owner in sorted(range(len(sequences)), key=lambda index: -len(sequences[index])):
        tokens = [(token, at, owner) for at, token in enumerate(sequences[owner][:ROW])]
        row = next((row for row in rows if len(row) + len(tokens) <= ROW), None)
        if row is None:
            rows.append(tokens)
        else:
            row += tokens
    grid = torch.tensor([row + [(0, 0, len(sequences))] * (ROW - len(row)) for row in rows])
    return Batch(grid[..., 0], grid[..., 1], grid[..., 2], len(sequences))


def chunks(sequences: Sequence[Sequence[int]], tokens: int = 15 * ROW) -> Iterator[Batch]:
    start = used = 0
    for index, sequence in enumerate(sequences):
        used += min(len(sequence), ROW)
        if used >= tokens or index == len(sequences) - 1:
            yield pack(sequences[start : index + 1])
            start, used = index + 1, 0


class Layer(nn.Module):
    def __init__(self, width: int, inner: int, heads: int, epsilon: float) -> None:
        super().__init__()
        self.heads = heads
        self.attend, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.widen, self.narrow = nn.Linear(width, inner), nn.Linear(inner, width)
        self.mix_norm, self.narrow_norm = nn.LayerNorm(width, epsilon), nn.LayerNorm(width, epsilon)

    def forward(self, hidden: Tensor, mask: Tensor) -> Tensor:
        parts = self.attend(hidden).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        query, key, value = parts.unbind()
        # PyTorch's fused attention is over ten times slower to train in bfloat16 on a CPU.
        context = (query * query.shape[-1] ** -0.5 @ key.mT + mask.to(query.dtype)).softmax(-1) @ value
        hidden = self.mix_norm(hidden + self.mix(context.transpose(1, 2).flatten(2)))
        widened = functional.gelu(self.widen(hidden))
        output: Tensor = self.narrow_norm(hidden + self.narrow(widened))
        return output


class Network(nn.Module):
    """The first `depth` layers of a hub model. Its token vectors stay fixed, which keeps languages aligned."""

    tokens: Tensor

    def __init__(self, hub: Path, depth: int | None = None, tokens: Tensor | None = None) -> None:
        super().__init__()
        config = json.loads((hub / "config.json").read_text())
        if (config["model_type"], config["hidden_act"]) != ("bert", "gelu"):
            raise ValueError(f"{hub} is no BERT model; export it with Hugging Face Optimum")
        weights = {k.removeprefix("bert."): v for k, v in load_file(hub / "model.safetensors").items()}
        width, epsilon = config["hidden_size"], config["layer_norm_eps"]
        table = weights["embeddings.word_embeddings.weight"] if tokens is None else tokens
        self.register_buffer("tokens", table, persistent=False)
        first_type = weights["embeddings.token_type_embeddings.weight"][0]
        self.positions = nn.Parameter(weights["embeddings.position_embeddings.weight"] + first_type)
        self.norm = nn.LayerNorm(width, epsilon)
        shape = (width, config["intermediate_size"], config["num_attention_heads"], epsilon)
        self.stack = [Layer(*shape) for _ in range(depth or config["num_hidden_layers"])]
        self.layers = nn.ModuleList(self.stack)
        self.project = nn.Linear(width, width)
        self.features, self.head = nn.Linear(width, HEAD_WIDTH), nn.Linear(2 * HEAD_WIDTH, len(HOOKS))

        def load(module: nn.Module, *names: str) -> None:
            kinds = ("weight", "bias")
            module.load_state_dict({k: torch.cat([weights[f"{n}.{k}"] for n in names]) for k in kinds})

        self.project.load_state_dict({"weight": torch.eye(width), "bias": torch.zeros(width)})
        load(self.norm, "embeddings.LayerNorm")
        for index, layer in enumerate(self.stack):
            at = f"encoder.layer.{index}"
            load(layer.attend, *(f"{at}.attention.self.{part}" for part in ("query", "key", "value")))
            load(layer.mix, f"{at}.attention.output.dense")
            load(layer.mix_norm, f"{at}.attention.output.LayerNorm")
            load(layer.widen, f"{at}.intermediate.dense")
            load(layer.narrow, f"{at}.output.dense")
            load(layer.narrow_norm, f"{at}.output.LayerNorm")

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each sequence's unit vector, and its logit for each hook."""
        hidden = self.norm(self.tokens[batch.ids] + functional.embedding(batch.positions, self.positions))
        apart = batch.owners[:, None, :, None] != batch.owners[:, None, None, :]
        mask = torch.zeros(apart.shape).masked_fill(apart, -1e4)
        with torch.autocast("cpu", torch.bfloat16, enabled=FAST_BFLOAT16):
            for layer in self.stack:
                hidden = layer(hidden, mask)
        hidden, owners = hidden.flatten(0, 1).float(), batch.owners.flatten()
        features = functional.relu(self.features(hidden))
        members = (owners == torch.arange(batch.count)[:, None]).float()
        shares = members / members.sum(1, keepdim=True)
        peaks = torch.zeros(batch.count + 1, HEAD_WIDTH)
        peaks = peaks.scatter_reduce(0, owners[:, None].expand_as(features), features, "amax")
        logits = self.head(torch.cat([shares @ features, peaks[:-1]], 1))
        return functional.normalize(self.project(shares @ hidden)), logits

    @torch.no_grad()
    def infer(self, sequences: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        vectors, logits = zip(*(self(batch) for batch in chunks(sequences)), strict=True)
        return torch.cat(vectors), torch.cat(logits)
