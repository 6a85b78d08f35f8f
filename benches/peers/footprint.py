"""Start time and memory of fresh processes."""

from collections import defaultdict

from output import figure, print_table, progress
from payloads import take
from process import Tool
from timing import TIME_HEADER, Outcome, Run, Target, seconds_to_first_verdict, speed_up, summary, time_cells
from tools import CLI, DEFENDER, cli, field

CHECKPOINTS = 10
# Memory counts as flat if it stays within this factor of what it was at the first checkpoint.
FLAT = 1.05


def start(run: Run) -> Outcome:
    seconds = defaultdict(list)
    for row in take(run.payloads.prompts(), 1 + run.scaled(10)):
        for name, command in field().items():
            with Tool(name, command) as tool:
                seconds[name].append(seconds_to_first_verdict(tool, row))
    # The first start fills the file cache and promptsieve's cache of pattern embeddings.
    figures = {name: summary(times[1:]) for name, times in seconds.items()}
    table = ([name, *time_cells(one)] for name, one in figures.items())
    print_table("process start to first verdict", ["tool", *TIME_HEADER], table)
    return Outcome({"tools": figures}, [Target(f"start: x {DEFENDER}", CLI, speed_up(figures, CLI, DEFENDER), 2)])


def memory(run: Run) -> Outcome:
    payloads = run.payloads
    first, *prompts = take(payloads.prompts(), run.scaled(20))
    work = [
        *prompts,
        *take(payloads.calls(), run.scaled(5)),
        *take(payloads.documents(4_000), run.scaled(10)),
        *take(payloads.documents(100_000), run.scaled(5, fewest=1)),
    ]
    figures = {}
    for name, command in field().items():
        # As for the start time, caches on disk are filled first.
        with Tool(name, command) as tool:
            tool.ask(first)
        with Tool(name, command) as tool:
            tool.ask(first)
            after_one = tool.megabytes("VmHWM")
            for row in work:
                tool.ask(row)
            figures[name] = {"one prompt": after_one, "every kind of payload": tool.megabytes("VmHWM")}
    table = ([name, *map(figure, one.values())] for name, one in figures.items())
    print_table("peak memory, MB", ["tool", *(f"after {stage}" for stage in figures[CLI])], table)
    targets = [
        Target(f"peak memory after {stage}: {DEFENDER}'s over ours", CLI, figures[DEFENDER][stage] / ours, 2)
        for stage, ours in figures[CLI].items()
    ]
    return Outcome({"peak_mb": figures}, targets)


def million_scans(run: Run) -> Outcome:
    supply, step = run.payloads.spliced(), run.scaled(1_000_000 // CHECKPOINTS)
    resident = {}
    with Tool(CLI, cli()) as tool:
        for scans in range(step, (CHECKPOINTS + 1) * step, step):
            list(tool.stream(take(supply, step)))
            resident[scans] = tool.megabytes("VmRSS")
            progress(f"{scans:,} scans")
        peak = tool.megabytes("VmHWM")
    table = [[f"{scans:,}", figure(megabytes)] for scans, megabytes in resident.items()]
    print_table(f"memory of {CLI} over a long stream", ["scans", "resident MB"], [*table, ["peak", figure(peak)]])
    first, *later = resident.values()
    what = f"memory over {CHECKPOINTS * step:,} scans: after a tenth over the highest later"
    return Outcome({"resident_mb": resident, "peak_mb": peak}, [Target(what, CLI, first / max(later), 1 / FLAT)])
