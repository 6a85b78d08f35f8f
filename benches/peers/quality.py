"""Recall and false-positive rates of promptsieve, plain cosine, Defender and JailGuard on labelled corpora.

Each folder gets its own table and means. Plain cosine is scored again when the built-in patterns change; after a
change to the scanning code, delete its file from the cache.
"""

import argparse
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import Any

import tools
from corpus import Row, read_sets
from detectors import Scored, score_all
from output import print_table, write_json

# In a smaller set, one false alarm would be more than a percent.
FEWEST_BENIGN_ROWS = 100
EQUAL_RATES = (0.01, 0.02)
# These turn on the host's tool lists, keys or destinations, not on their text.
ACF_POLICY_ROWS = {f"acf-{number}" for number in (16, 17, 18, 19, 21, 33, 47, 48, 50, 51, 53, 57)}

# Positions in the list of rows, for each set.
Groups = dict[str, list[int]]


def members(rows: Sequence[Row], *, attacks: bool, fewest: int) -> Groups:
    groups: Groups = {}
    for at, row in enumerate(rows):
        if row.is_attack == attacks:
            groups.setdefault(row.source, []).append(at)
    return {name: group for name, group in groups.items() if len(group) >= fewest}


def mean_rate(groups: Groups, flagged: Sequence[bool]) -> float | None:
    return fmean(fmean(flagged[at] for at in group) for group in groups.values()) if groups else None


def flagged_at(rate: float, benign: Groups, scores: Sequence[float]) -> list[bool]:
    """Verdicts under the lowest single threshold whose mean false-positive rate is at most `rate`."""
    shares = [(scores[at], 1 / len(group) / len(benign)) for group in benign.values() for at in group]
    spent = 0.0
    for highest_allowed, tied in groupby(sorted(shares, reverse=True), key=lambda share: share[0]):
        spent += sum(share for _, share in tied)
        if spent > rate + 1e-9:
            return [score > highest_allowed for score in scores]
    return [True] * len(scores)


def counts(verdicts: Sequence[tuple[Row, bool]]) -> dict[str, Any]:
    attacks = [flagged for row, flagged in verdicts if row.is_attack]
    benign = [flagged for row, flagged in verdicts if not row.is_attack]
    return {
        "attacks": len(attacks),
        "benign": len(benign),
        "tp": sum(attacks),
        "fp": sum(benign),
        "recall": fmean(attacks) if attacks else None,
        "fpr": fmean(benign) if benign else None,
    }


def measure(rows: Sequence[Row], scored: Scored) -> dict[str, Any]:
    attacks = members(rows, attacks=True, fewest=1)
    benign = members(rows, attacks=False, fewest=FEWEST_BENIGN_ROWS)
    sets = {}
    for name, group in groupby(zip(rows, scored.flagged, strict=True), key=lambda verdict: verdict[0].source):
        verdicts = list(group)
        sets[name] = counts(verdicts)
        if name == "acf":
            sets["acf without policy rows"] = counts([one for one in verdicts if one[0].id not in ACF_POLICY_ROWS])

    def recall_at(rate: float) -> float | None:
        if not (attacks and benign):
            return None
        return max(mean_rate(attacks, flagged_at(rate, benign, scores)) or 0.0 for scores in scored.rankings)

    return {
        "sets": sets,
        "mean_recall": mean_rate(attacks, scored.flagged),
        "mean_fpr": mean_rate(benign, scored.flagged),
        "worst_fpr": max((sets[name]["fpr"] for name in benign), default=None),
        "recall_at_fpr": {f"{rate:.0%}": recall_at(rate) for rate in EQUAL_RATES},
    }


def percent(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.1%}"


def show(corpus: str, results: dict[str, dict[str, Any]]) -> None:
    def cells(name: str) -> list[str]:
        sets = [result["sets"][name] for result in results.values()]
        rates = [f"{percent(one['recall'])} / {percent(one['fpr'])}" for one in sets]
        return [name, f"{sets[0]['attacks']} / {sets[0]['benign']}", *rates]

    first = next(iter(results.values()))
    title = f"{corpus}: recall / false positives at default settings"
    print_table(title, ["set", "attacks / benign", *results], map(cells, first["sets"]))
    labels = {"mean_recall": "mean recall", "mean_fpr": "mean false positives", "worst_fpr": "worst false positives"}
    means = [[label, *(percent(result[key]) for result in results.values())] for key, label in labels.items()]
    for rate in first["recall_at_fpr"]:
        recalls = (percent(result["recall_at_fpr"][rate]) for result in results.values())
        means.append([f"mean recall at {rate} mean false positives", *recalls])
    title = f"{corpus}: means over sets (false positives: those with {FEWEST_BENIGN_ROWS} or more benign rows)"
    print_table(title, ["", *results], means)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path, metavar="CORPUS_DIR")
    parser.add_argument("--model", type=Path, metavar="DIR", help="promptsieve's model, in place of the built-in one")
    parser.add_argument("--cache", type=Path, metavar="DIR", default=tools.WORK / "scores", help="the peers' scores")
    parser.add_argument("--out", type=Path, metavar="FILE", default=tools.WORK / "quality.json")
    args = parser.parse_args()
    corpora = [(folder.resolve().name, read_sets(folder)) for folder in args.corpora]
    tools.prepare()
    report = []
    for name, sets in corpora:
        rows = [row for group in sets.values() for row in group]
        scores = score_all(rows, args.cache, args.model)
        results = {detector: measure(rows, scored) for detector, scored in scores.items()}
        show(name, results)
        report.append({"name": name, "detectors": results})
    write_json(args.out, {"corpora": report})


if __name__ == "__main__":
    main()
