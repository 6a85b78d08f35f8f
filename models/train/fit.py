"""The training loops: distillation alone, then distillation and detection together."""

import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

import words
from augment import Augmenter
from examples import Example, Segment, Targets
from network import ROW, Network, pack
from synonyms import Synonyms

BATCH_TOKENS = 15 * ROW
DISTILLATION_WEIGHT = 2.5
PROJECTION_SAMPLE = 6_000
SMOOTHING = 0.001
LARGEST_BAG = 3
BULK_SAMPLE = 18_000
SUSPECTS = 130_000
MINING_SAMPLE = 26_000
HARD_NEGATIVES = 5_000
NOISY_SHARE_KEPT = 0.7
AVERAGED_EPOCHS = 14
NO_TARGETS: Targets = (0, 0, 0, 0)


@dataclass
class Bag:
    """Segments that share a label, which applies to the one that scores highest."""

    segments: list[Segment]
    targets: Targets


class Trainer:
    def __init__(self, network: Network, tokenizer: Tokenizer, teacher: dict[str, Tensor], seed: int) -> None:
        self.network, self.tokenizer, self.teacher = network, tokenizer, teacher
        self.random = random.Random(seed)
        self.optimizer = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.01, fused=True)

    @cached_property
    def synonyms(self) -> Synonyms:
        return Synonyms(self.tokenizer, self.network.tokens, 0)

    def encode(self, segments: Sequence[Segment], framed: bool = True) -> list[list[int]]:
        texts = [segment.text for segment in segments]
        return [one.ids[:ROW] for one in self.tokenizer.encode_batch_fast(texts, add_special_tokens=framed)]

    def logits(self, segments: Sequence[Segment]) -> Tensor:
        return self.network.infer(self.encode(segments))[1]

    def _batches(self, bags: list[Bag]) -> Iterator[tuple[list[Bag], list[list[int]]]]:
        self.random.shuffle(bags)
        batch: list[Bag] = []
        sequences: list[list[int]] = []
        for bag in bags:
            batch.append(bag)
            sequences += map(self.synonyms.swap, self.encode(bag.segments))
            if sum(map(len, sequences)) >= BATCH_TOKENS:
                yield batch, sequences
                batch, sequences = [], []

    def _losses(self, bags: list[Bag], sequences: list[list[int]]) -> tuple[Tensor, Tensor]:
        vectors, logits = self.network(pack(sequences))
        originals = [segment.original for bag in bags for segment in bag.segments]
        taught = [row for row, text in enumerate(originals) if text in self.teacher]
        distance = torch.zeros(())
        if taught:
            wanted = torch.stack([self.teacher[originals[row]] for row in taught]).float()
            distance = 1 - (vectors[taught] * wanted).sum(1).mean()
        peaks = torch.stack([part.amax(0) for part in logits.split([len(bag.segments) for bag in bags])])
        targets = torch.tensor([bag.targets for bag in bags], dtype=torch.float)
        labels = torch.where(targets > 0, 1 - SMOOTHING, SMOOTHING)
        detection = functional.binary_cross_entropy_with_logits(peaks, labels, targets.abs(), reduction="sum")
        return distance, detection / (2 * len(bags))

    def epoch(self, bags: list[Bag], number: int, epochs: int, peak_rate: float) -> None:
        batches = list(self._batches(bags))
        started, totals = time.monotonic(), torch.zeros(2)
        for step, batch in enumerate(batches):
            progress = (number + step / len(batches)) / epochs
            for group in self.optimizer.param_groups:
                group["lr"] = peak_rate * min(progress / 0.04 + 0.01, 1.01 - progress)
            distance, detection = self._losses(*batch)
            torch.autograd.backward(DISTILLATION_WEIGHT * distance + detection)
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
            self.optimizer.step()
            self.optimizer.zero_grad()
            totals += torch.stack([distance, detection]).detach()
            if step % 200 == 199 or step == len(batches) - 1:
                distance, detection = totals / (step % 200 + 1)
                print(
                    f"epoch {number + 1}/{epochs} step {step + 1}/{len(batches)}: cosine {1 - distance:.3f}, "
                    f"detection loss {detection:.4f}, {time.monotonic() - started:.0f} s",
                    flush=True,
                )
                totals.zero_()

    def _fit_projection(self, segments: Sequence[Segment]) -> None:
        """By ridge regression, so that the first steps don't wreck the layers to fix what it can."""
        given = self.network.infer(self.encode(segments))[0]
        wanted = torch.stack([self.teacher[segment.original] for segment in segments]).float()
        moments = given.T @ given
        moments += 0.3 * moments.diag().mean() * torch.eye(len(moments))
        self.network.project.weight.data.copy_(torch.linalg.solve(moments, given.T @ wanted).T)

    def distil(self, segments: Sequence[Segment], epochs: int) -> None:
        self._fit_projection(self.random.sample(segments, PROJECTION_SAMPLE))
        for number in range(epochs):
            self.epoch([Bag([segment], NO_TARGETS) for segment in segments], number, epochs, 5e-4)

    def _attack_bags(self, attacks: Sequence[Example], trust_model: bool) -> list[Bag]:
        """Long and noisily labelled attacks join once the model can pick out what gives them away."""
        bags, ranked = [], []
        for example in attacks:
            if len(example.segments) <= LARGEST_BAG and not example.noisy:
                bags.append(Bag(example.segments, example.targets))
            elif trust_model:
                ranked.append(example)
        if not ranked:
            return bags
        sizes = [len(example.segments) for example in ranked]
        scores = self.logits([segment for example in ranked for segment in example.segments]).split(sizes)
        noisy = []
        for example, logits in zip(ranked, scores, strict=True):
            own = logits[:, example.targets.index(max(example.targets))]
            best = own.argsort(descending=True)[: 2 + len(own) // 12].tolist()
            # A long jailbreak gives itself away more than once.
            for first in range(0, len(best) - 1 or 1, 2):
                bag = Bag([example.segments[at] for at in best[first : first + 2]], example.targets)
                noisy.append((float(own[best[first]]), bag)) if example.noisy else bags.append(bag)
        noisy.sort(key=lambda scored: -scored[0])
        return bags + [bag for _, bag in noisy[: int(len(noisy) * NOISY_SHARE_KEPT)]]

    def _suspects(self, attacks: Sequence[Example], pool: list[Bag]) -> list[Bag]:
        """The benign segments whose words are most like an attack's. The network can't afford to read them all."""
        ids = self.encode([bag.segments[0] for bag in pool])
        short = [example.segments[0] for example in attacks if len(example.segments) == 1]
        table = words.train(self.encode(short), self.random.sample(ids, 40_000), self.network.tokens, epochs=2)
        return [pool[index] for index in words.values(table, ids).topk(SUSPECTS).indices.tolist()]

    def _hardest(self, bags: list[Bag]) -> list[Bag]:
        bags = list({id(bag): bag for bag in bags}.values())
        logits = self.logits([bag.segments[0] for bag in bags])
        benign_on = torch.tensor([bag.targets for bag in bags]) < 0
        order = logits.masked_fill(~benign_on, -99).amax(1).argsort(descending=True)
        return [bags[index] for index in order[:HARD_NEGATIVES].tolist()]

    def detect(self, examples: Sequence[Example], epochs: int, checkpoint: Path) -> None:
        attacks = [example for example in examples if example.is_attack]
        benign = [example for example in examples if not example.is_attack]
        augmenter = Augmenter([e for e in benign if e.hook == "context" or e.source == "tau-user-turns"], 0)
        pool = list({s.text: Bag([s], e.targets) for e in benign for s in e.segments}.values())
        taught = [bag for bag in pool if bag.segments[0].original in self.teacher]
        written = [example for example in benign if not example.bulk]
        first, partial = self._resume(checkpoint), checkpoint.with_suffix(".partial")
        suspects = self._suspects(attacks, pool) if first < epochs else []
        hard: list[Bag] = []
        positive: list[Bag] = []
        for number in range(first, epochs):
            if number in (first, 1) or number == epochs // 2 + 1:
                positive = self._attack_bags(attacks, trust_model=number > 0)
            if number > 0:
                hard = self._hardest(
                    hard + self.random.sample(suspects, MINING_SAMPLE) + self.random.sample(pool, MINING_SAMPLE // 6)
                )
            bags = positive + hard + self.random.sample(taught, BULK_SAMPLE)
            for example in written:
                chosen = self.random.sample(example.segments, min(len(example.segments) // 2 + 1, 4))
                bags += [Bag([segment], example.targets) for segment in chosen]
            varied = augmenter.vary([bag.segments for bag in bags], share=0.35)
            self.epoch([Bag(v, bag.targets) for v, bag in zip(varied, bags, strict=True)], number, epochs, 3e-4)
            torch.save(self.network.state_dict(), checkpoint.with_suffix(f".{number + 1}"))
            torch.save((number + 1, self.network.state_dict(), self.optimizer.state_dict()), partial)
            partial.replace(checkpoint)
        self._average([checkpoint.with_suffix(f".{number + 1}") for number in range(epochs)][-AVERAGED_EPOCHS:])

    def _average(self, files: list[Path]) -> None:
        """Each epoch has false alarms of its own, which the mean of their weights mostly lacks."""
        states = [torch.load(file) for file in files]
        self.network.load_state_dict({name: torch.stack([one[name] for one in states]).mean(0) for name in states[0]})

    def _resume(self, checkpoint: Path) -> int:
        if not checkpoint.exists():
            return 0
        done, weights, moments = torch.load(checkpoint)
        self.network.load_state_dict(weights)
        self.optimizer.load_state_dict(moments)
        return int(done)
