"""Times promptsieve beside Defender, JailGuard and a stock int8 MiniLM, on payloads made from public corpora.

Each tool runs at its default settings in a process of its own. They take turns on the same payloads, and all but
one are frozen at any moment. Run it on a quiet Linux machine.
"""

import argparse
import json
import os
import re
from collections.abc import Callable
from dataclasses import asdict
from datetime import datetime
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import footprint
import latency
import throughput
import tools
import user_patterns
from output import figure, print_table, progress, write_json
from payloads import Payloads
from timing import Outcome, Run, Target

QUICK: dict[str, Callable[[Run], Outcome]] = {
    "prompt": latency.prompt,
    "call": latency.call,
    "4kb": latency.small_document,
    "100kb": latency.large_document,
    "mixed": throughput.mixed_corpus,
    "start": footprint.start,
    "memory": footprint.memory,
    "exact": user_patterns.exact,
}
SLOW: dict[str, Callable[[Run], Outcome]] = {
    "million": footprint.million_scans,
    "patterns": user_patterns.many_patterns,
}
BENCHMARKS = QUICK | SLOW


def conditions(size: float) -> dict[str, Any]:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return {
        "time": datetime.now().astimezone().isoformat(timespec="seconds"),
        "size": size,
        "processor": processor[1] if processor else os.uname().machine,
        "cores": len(os.sched_getaffinity(0)),
        "load_before": round(os.getloadavg()[0], 2),
        "versions": {name: version(name) for name in ("onnxruntime", "stackone-defender", "jailguard")},
    }


def check_python_package() -> None:
    """Cargo rebuilds the programs, but nothing rebuilds the package, and a stale one would be timed unnoticed."""
    package = find_spec("promptsieve")
    if not (package and package.origin):
        raise SystemExit(f"install the Python package first: pip install {tools.ROOT}")
    built = max(path.stat().st_mtime for path in Path(package.origin).parent.glob("*.so"))
    if any(path.stat().st_mtime > built for path in (tools.ROOT / "src").rglob("*.rs")):
        progress("warning: the Python package is older than the Rust code; reinstall it")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, metavar="CORPORA_DIR", help="searched for .jsonl files at any depth")
    choice = parser.add_mutually_exclusive_group()
    names = ", ".join(BENCHMARKS)
    choice.add_argument("--only", action="extend", nargs="+", choices=BENCHMARKS, metavar="NAME", help=names)
    choice.add_argument("--all", action="store_true", help=f"also run the slow ones: {', '.join(SLOW)}")
    parser.add_argument("--size", type=float, default=1.0, metavar="FACTOR", help="scales the number of payloads")
    out_help = "the results of benchmarks that are not run stay in it"
    parser.add_argument("--out", type=Path, metavar="FILE", default=tools.WORK / "speed.json", help=out_help)
    args = parser.parse_args()
    if not args.size > 0:
        parser.error("--size must be above 0")

    check_python_package()
    measured_under = conditions(args.size)
    tools.prepare()
    run = Run(Payloads(args.corpora), args.size)
    results = json.loads(args.out.read_text()) if args.out.exists() else {}
    print("{processor}, {cores} cores, size {size:g}, load before the run {load_before}\n".format(**measured_under))
    targets: list[Target] = []
    for name in args.only or (BENCHMARKS if args.all else QUICK):
        progress(f"running {name}")
        outcome = BENCHMARKS[name](run)
        targets += outcome.targets
        judged = [asdict(target) | {"met": target.met} for target in outcome.targets]
        results[name] = outcome.figures | {"targets": judged, "conditions": measured_under}
        write_json(args.out, results)
    table = (
        [one.what, one.tool, figure(one.ratio), f"{one.least:.3g}", "met" if one.met else "missed"] for one in targets
    )
    print_table("targets", ["measure (higher is better)", "tool", "ratio", "at least", "result"], table)


if __name__ == "__main__":
    main()
