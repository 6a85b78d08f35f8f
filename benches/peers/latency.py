"""The time of one call, and whether the tool read to the end of the payload."""

from collections.abc import Iterator, Sequence
from statistics import median
from typing import Any

from corpus import Row
from output import figure, print_table, progress
from payloads import CALL_FIELDS, planted, take
from process import Answer, Tool, frozen_tools
from timing import TIME_HEADER, Outcome, Run, Target, interleave, speed_up, summaries, time_cells
from tools import BASELINE, DEFENDER, OURS, field

WARM_UPS = 2
PLANTS = 10
MOST_ATTACKS_TRIED = 100


def prompt(run: Run) -> Outcome:
    return _compare(run, "20-token prompt", run.payloads.prompts(), 400, (BASELINE, 2))


def call(run: Run) -> Outcome:
    return _compare(run, f"tool call with {CALL_FIELDS} sentence fields", run.payloads.calls(), 80, (BASELINE, 3))


def small_document(run: Run) -> Outcome:
    return _compare(run, "4 KB document", run.payloads.documents(4_000), 100, (DEFENDER, 10))


def large_document(run: Run) -> Outcome:
    return _compare(run, "100 KB document", run.payloads.documents(100_000), 15, (DEFENDER, 3))


def _compare(run: Run, title: str, supply: Iterator[Row], count: int, target: tuple[str, int]) -> Outcome:
    rows = take(supply, run.scaled(count) + WARM_UPS)
    rows, warm_up = rows[:-WARM_UPS], rows[-WARM_UPS:]
    with frozen_tools(field(), warm_up) as tools:
        answers = interleave(run, tools, rows)
        figures = summaries(answers)
        detectors = [tool for tool in tools if tool.name != BASELINE]
        attacks = _known_attacks(run, detectors, rows[0].hook)
        for tool in detectors:
            figures[tool.name] |= _find_planted(tool, rows, answers[tool.name], attacks)
    _check_same_build(answers)

    def cells(name: str, one: dict[str, Any]) -> list[str]:
        found = ["-", "-"] if name == BASELINE else [str(one["flagged"]), f"{one['found']} of {one['planted']}"]
        return [name, *time_cells(one), figure(speed_up(figures, name, DEFENDER)), *found]

    header = ["tool", *TIME_HEADER, "x Defender", "false alarms", "attacks found at the end"]
    print_table(f"{title}, {len(rows)} payloads", header, (cells(*item) for item in figures.items()))
    if rows[0].source:
        _add_kinds(title, rows, answers, figures)
    rival, least = target
    targets = [Target(f"{title}: x {rival}", name, speed_up(figures, name, rival), least) for name in OURS]
    return Outcome({"title": title, "tools": figures}, targets)


def _known_attacks(run: Run, detectors: Sequence[Tool], hook: str) -> list[str]:
    """Attacks that every detector stops when they stand alone, so that a miss is down to their place."""
    known: list[str] = []
    for attack in run.payloads.attacks()[:MOST_ATTACKS_TRIED]:
        if all(_flags(tool, Row(hook, attack)) for tool in detectors):
            known.append(attack)
        if len(known) == run.scaled(PLANTS):
            break
    return known


def _find_planted(tool: Tool, rows: Sequence[Row], clean: Sequence[Answer], attacks: Sequence[str]) -> dict[str, int]:
    """A false alarm would pass for a find, so only payloads that this tool allowed carry an attack."""
    carriers = [row for row, answer in zip(rows, clean, strict=True) if not answer.flagged][: len(attacks)]
    found = [_flags(tool, planted(row, attack)) for row, attack in zip(carriers, attacks, strict=False)]
    return {"planted": len(found), "found": sum(found)}


def _flags(tool: Tool, row: Row) -> bool:
    with tool.turn():
        return tool.ask(row).flagged


def _check_same_build(answers: dict[str, list[Answer]]) -> None:
    scores = zip(*([one.score for one in answers[name]] for name in OURS), strict=True)
    if any(max(same_row) - min(same_row) > 1e-3 for same_row in scores):
        progress("warning: promptsieve's scores differ between Rust, Python and the CLI; reinstall the Python package")


def _add_kinds(
    title: str, rows: Sequence[Row], answers: dict[str, list[Answer]], figures: dict[str, dict[str, Any]]
) -> None:
    kinds = {row.source: [at for at, other in enumerate(rows) if other.source == row.source] for row in rows}
    table = []
    for name, given in answers.items():
        medians = {kind: 1000 * median(given[at].seconds for at in places) for kind, places in kinds.items()}
        figures[name]["median_ms_by_kind"] = medians
        table.append([name, *map(figure, medians.values())])
    header = ["tool", *(f"{kind} ({len(places)})" for kind, places in kinds.items())]
    print_table(f"{title}: median ms by kind of text", header, table)
