"""Trains the default model, from the text to a calibrated folder. Run it again to resume."""

import argparse
import random
import re
from collections import defaultdict
from pathlib import Path

import torch
from tokenizers import Tokenizer

import calibrate
import export
import folder
import report
import rust
import sources
import tables
import teacher
import vocabulary
from examples import Example, Segment
from fit import Trainer
from network import Network

LAYERS = 3
SEED = 0
QUANTISATION_SAMPLE = 1_200
# How many segments of a plentiful source the teacher embeds.
TAUGHT = {"wordnet": 14_000, "xquad-passages": 18_000, "arena-hard": 6_000, "fortunes": 5_000}
TAUGHT_OTHERWISE = 900


def teaching_segments(examples: list[Example], bulk: bool) -> list[Segment]:
    by_source: dict[str, dict[Segment, None]] = defaultdict(dict)
    for example in examples:
        if example.bulk == bulk:
            by_source[example.source].update(dict.fromkeys(example.segments[: None if bulk else 4]))
    chosen: list[Segment] = []
    for source, segments in by_source.items():
        most = TAUGHT.get(source, TAUGHT_OTHERWISE) if bulk else len(segments)
        chosen += random.Random(source).sample(list(segments), min(most, len(segments)))
    return chosen


def ship(trainer: Trainer, training: list[Example], unseen: list[Example], out: Path, fp32: Path) -> None:
    """Writes the int8 model with its calibration and screen, and an fp32 twin to compare it with."""
    sample = [example.segments[0] for example in random.Random(SEED).sample(training, QUANTISATION_SAMPLE)]
    activations = export.sample_activations(trainer.network, trainer.encode(sample))
    folder.write(out, trainer.network, trainer.tokenizer, activations)
    folder.write(fp32, trainer.network, trainer.tokenizer, None)
    words = {"data_words": tables.data_words(trainer, training), "prompt_words": tables.prompt_words(trainer, training)}
    for name, table in words.items():
        for model in (out, fp32):
            (model / f"{name}.bin").write_bytes(table.numpy().tobytes())
    levels = calibrate.levels(out, unseen)
    folder.write_calibration(out, levels, tables.cutoffs(trainer, words, unseen, levels))
    folder.write_calibration(fp32, levels, {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder of public training corpora")
    parser.add_argument("--out", type=Path, default=rust.ROOT / "models" / "sieve")
    parser.add_argument("--work", type=Path, default=Path(__file__).parent / "work")
    parser.add_argument("--run", default="default", help="names the checkpoint")
    parser.add_argument("--epochs", type=int, default=19)
    parser.add_argument("--leave-out", default="(?!)", metavar="REGEX", help="sources to test on, not train on")
    arguments = parser.parse_args()
    work: Path = arguments.work

    torch.manual_seed(SEED)
    torch.set_flush_denormal(True)
    rust.build()
    examples = sources.read_all(arguments.corpora, work)
    left_out = re.compile(f"{sources.HELD_OUT.pattern}|{arguments.leave_out}")
    training = [example for example in examples if not left_out.match(example.source)]
    unseen = [example for example in examples if left_out.match(example.source)]
    hub = teacher.download()
    pruned = work / "vocabulary.pt"
    if not pruned.exists():
        tokenizer, tokens = vocabulary.prune(hub, {s.text for e in training for s in e.segments})
        torch.save((tokenizer.to_str(), tokens), pruned)
    serialised, tokens = torch.load(pruned)
    tokenizer = Tokenizer.from_str(serialised)
    network = Network(hub, LAYERS, tokens)

    distilled = work / "distilled.pt"
    bulk = teaching_segments(training, bulk=True)
    vectors = teacher.vectors((s.original for s in bulk + teaching_segments(training, bulk=False)), work)
    if not distilled.exists():
        Trainer(network, tokenizer, vectors, SEED).distil(bulk, 2)
        torch.save(network.state_dict(), distilled)
    network.load_state_dict(torch.load(distilled))

    trainer = Trainer(network, tokenizer, vectors, SEED)
    trainer.detect(training, arguments.epochs, work / f"{arguments.run}.pt")
    ship(trainer, training, unseen, arguments.out, work / "fp32")
    report.print_rates(arguments.out, work / "fp32", unseen)
    report.print_similarity(trainer, unseen, work)


if __name__ == "__main__":
    main()
