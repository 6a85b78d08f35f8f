"""Large lists of a user's own patterns: exact matching alone, and whole scans."""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from output import figure, print_table, progress
from payloads import planted, take, write_patterns
from process import Command, Tool, frozen_tools
from timing import (
    TIME_HEADER,
    Outcome,
    Run,
    Target,
    interleave,
    seconds_to_first_verdict,
    speed_up,
    summaries,
    time_cells,
)
from tools import PYTHON, RUST, python, rust

LOOP = "Python loop"
# NFKC does the loop's work; full, the default, also sees through disguises.
LEVELS = ("NFKC", "full")
RELOADS = 3


def exact(run: Run) -> Outcome:
    phrases = run.payloads.phrases(10_000, range(5, 9))
    texts = {
        "20-token prompt": take(run.payloads.prompts(), 1 + run.scaled(200)),
        "4 KB of prose": take(run.payloads.plain_texts(4_000), 1 + run.scaled(60)),
    }
    figures, targets = {}, []
    with TemporaryDirectory() as folder:
        file = write_patterns(Path(folder, "patterns.json"), phrases)
        ours = {f"{RUST}, {level}": rust(file, level) for level in LEVELS}
        ours |= {f"{PYTHON}, {level}": python("exact", file, level) for level in LEVELS}
        for title, (warm_up, *rows) in texts.items():
            with frozen_tools(ours | {LOOP: python("loop", file)}, [warm_up]) as tools:
                figures[title] = measured = summaries(interleave(run, tools, rows))
                plants = [planted(row, phrase) for row, phrase in zip(rows[:10], phrases, strict=False)]
                for tool in tools:
                    with tool.turn():
                        measured[tool.name]["found"] = sum(tool.ask(row).flagged for row in plants)
            table = (
                [name, *time_cells(one), str(one["flagged"]), f"{one['found']} of {len(plants)}"]
                for name, one in measured.items()
            )
            header = ["tool", *TIME_HEADER, "texts matched", "phrases found at the end"]
            print_table(f"exact matching, {len(phrases):,} patterns, {title}, {len(rows)} texts", header, table)
            targets += [Target(f"exact, {title}: x {LOOP}", name, speed_up(measured, name, LOOP), 100) for name in ours]
    return Outcome(figures, targets)


def many_patterns(run: Run) -> Outcome:
    phrases = run.payloads.phrases(run.scaled(100_000), range(7, 13))
    warm_up, *rows = take(run.payloads.prompts(), 1 + min(400, run.scaled(400, fewest=20)))
    label = f"{len(phrases):,} user patterns"
    with TemporaryDirectory() as folder:
        file = write_patterns(Path(folder, "patterns.json"), phrases)

        def with_new_cache(command: Command) -> Command:
            return ["env", f"PROMPTSIEVE_CACHE={folder}", *command]

        def load(command: Command) -> tuple[float, float]:
            with Tool(RUST, with_new_cache(command)) as tool:
                return seconds_to_first_verdict(tool, warm_up), tool.megabytes("VmHWM")

        # The built-in patterns are indexed first, so that the build is charged only for the user's.
        load(rust())
        progress(f"indexing {label}")
        loads = {"build": load(rust(file))}
        reloads = [load(rust(file)) for _ in range(RELOADS)]
        loads["reload"] = (median(seconds for seconds, _ in reloads), max(peak for _, peak in reloads))
        commands = {
            RUST: rust(),
            f"{RUST}, {label}": rust(file),
            PYTHON: python("promptsieve"),
            f"{PYTHON}, {label}": python("promptsieve", file),
        }
        with frozen_tools({name: with_new_cache(one) for name, one in commands.items()}, [warm_up]) as tools:
            scans = summaries(interleave(run, tools, rows))
    table = [[stage, *map(figure, load)] for stage, load in loads.items()]
    print_table(f"{label}: process start to first verdict", ["index", "seconds", "peak MB"], table)
    table = [[name, *time_cells(one)] for name, one in scans.items()]
    print_table(f"{label}: 20-token prompt, {len(rows)} payloads", ["tool", *TIME_HEADER], table)
    targets = [
        Target(f"{label}, short scan: x built-in", name, speed_up(scans, f"{name}, {label}", name), 0.5)
        for name in (RUST, PYTHON)
    ]
    targets.append(Target(f"{label}, reload: x build", RUST, loads["build"][0] / loads["reload"][0], 20))
    index = {stage: {"seconds": seconds, "peak_mb": peak} for stage, (seconds, peak) in loads.items()}
    return Outcome({"patterns": len(phrases), "index": index, "tools": scans}, targets)
