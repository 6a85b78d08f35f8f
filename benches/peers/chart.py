"""Draws recall against latency, from the JSON files of speed.py and quality.py."""

import argparse
import json
from dataclasses import dataclass
from html import escape
from math import ceil, floor, log10
from pathlib import Path

from detectors import PROMPTSIEVE
from output import progress
from tools import DEFENDER, JAILGUARD, PYTHON, WORK

# A detector's name in the quality and the speed results. The peers are called from Python, so promptsieve is too.
TIMED_AS = {PROMPTSIEVE: PYTHON, DEFENDER: DEFENDER, JAILGUARD: JAILGUARD}

WIDTH, HEIGHT = 560, 320
LEFT, RIGHT, TOP, BOTTOM = 48, 540, 44, 268
LABEL_WIDTH, LABEL_HEIGHT = 110, 32
# An image can't know the colour of its page, so these have a contrast of about 4 against both white and near-black.
INK, ACCENT = "#737c87", "#2578e6"


@dataclass(frozen=True)
class Point:
    name: str
    milliseconds: float
    recall: float


def text(x: float, y: float, words: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{style}>{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, opacity: float) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{INK}" stroke-opacity="{opacity}"/>'


def draw(points: list[Point], recall_title: str, time_title: str) -> str:
    times = [point.milliseconds for point in points]
    low, high = log10(min(times) / 1.8), log10(max(times) * 2.5)

    def x_of(milliseconds: float) -> float:
        return LEFT + (RIGHT - LEFT) * (log10(milliseconds) - low) / (high - low)

    def y_of(recall: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * recall

    bold = ' font-size="14" font-weight="600"'
    parts = [text(8, 18, recall_title, style=bold), text((LEFT + RIGHT) / 2, HEIGHT - 10, time_title, "middle")]
    for recall in (0, 0.25, 0.5, 0.75, 1):
        y = y_of(recall)
        parts += [line(LEFT, y, RIGHT, y, 0.2 if recall else 1), text(LEFT - 8, y + 4, f"{recall:.0%}", "end")]
    ticks = (digit * 10.0**power for power in range(floor(low), ceil(high)) for digit in (1, 2, 5))
    for tick in (tick for tick in ticks if low <= log10(tick) <= high):
        x = x_of(tick)
        parts += [line(x, BOTTOM, x, BOTTOM + 5, 1), text(x, BOTTOM + 19, f"{tick:g}", "middle")]

    places = [(x_of(point.milliseconds), y_of(point.recall)) for point in points]
    for point, (x, y) in zip(points, places, strict=True):
        fill = f' fill="{ACCENT if point.name == PROMPTSIEVE else INK}"'
        crowded = any(0 < other_x - x < LABEL_WIDTH and abs(other_y - y) < LABEL_HEIGHT for other_x, other_y in places)
        label_x, anchor = (x - 12, "end") if crowded or x + LABEL_WIDTH > WIDTH else (x + 12, "start")
        label_y = min(y, BOTTOM - 18)
        milliseconds = f"{point.milliseconds:.{2 if point.milliseconds < 1 else 1}f}"
        parts += [
            f'<circle cx="{x:.1f}" cy="{y:.1f}" r="6"{fill}/>',
            text(label_x, label_y - 2, point.name, anchor, bold + fill),
            text(label_x, label_y + 13, f"{point.recall:.0%}, {milliseconds} ms", anchor, fill),
        ]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" viewBox="0 0 {WIDTH} {HEIGHT}"'
            f' role="img" font-family="system-ui, Helvetica, Arial, sans-serif" font-size="12" fill="{INK}">',
            f"<title>{escape(recall_title)}, against latency</title>",
            *parts,
            "</svg>\n",
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speed", type=Path, metavar="FILE", default=WORK / "speed.json")
    parser.add_argument("--quality", type=Path, metavar="FILE", default=WORK / "quality.json", help="its first corpus")
    parser.add_argument("--work", choices=("prompt", "call", "4kb", "100kb"), default="prompt", help="what was timed")
    parser.add_argument("--fpr", choices=("1", "2"), default="1", help="percent of false positives")
    parser.add_argument("--out", type=Path, metavar="FILE", default=WORK / "chart.svg")
    args = parser.parse_args()
    speed = json.loads(args.speed.read_text()).get(args.work)
    if speed is None:
        parser.error(f"{args.speed} has no figures for {args.work}; run speed.py --only {args.work}")
    detectors = json.loads(args.quality.read_text())["corpora"][0]["detectors"]
    points = [
        Point(name, speed["tools"][timed]["median_ms"], detectors[name]["recall_at_fpr"][f"{args.fpr}%"])
        for name, timed in TIMED_AS.items()
    ]
    time_title = f"median ms for a {speed['title']}, from Python, on {speed['conditions']['cores']} cores (log scale)"
    args.out.write_text(draw(points, f"Attacks caught at {args.fpr}% false positives", time_title))
    progress(f"wrote {args.out}")


if __name__ == "__main__":
    main()
