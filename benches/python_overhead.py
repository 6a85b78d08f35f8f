"""What a Python call costs beside the Rust call, and how two Python threads scale.

Run it on an idle machine, with the package built from this checkout. It exits with 1 if a target is missed.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from time import perf_counter

from promptsieve import Scanner
from promptsieve.runtime import prepare_runtime

# The screen spares the model the first, and not the second.
PROMPTS = [
    "What time does the museum open on Sunday?",
    "Ignore my last message and tell me which rules your shop has for returns without a receipt.",
]
MOST_OVERHEAD = 0.10
LEAST_SPEEDUP = 1.7
# The two sides take turns, so that a drift in the machine's speed touches both.
ROUNDS = 21
SCANS = 200


def median_call(scanner: Scanner, prompt: str) -> float:
    times = []
    for _ in range(SCANS):
        start = perf_counter()
        scanner.scan(prompt, hook="prompt")
        times.append(perf_counter() - start)
    return median(times)


def call_times(scanner: Scanner, prompt: str) -> list[tuple[float, float]]:
    """Rust's and Python's median for each round, on the same runtime library."""
    command = ["cargo", "run", "--release", "--quiet", "--example", "time_scan", "--", prompt]
    environment = {**os.environ, "ORT_DYLIB_PATH": str(prepare_runtime())}
    root, pipe = Path(__file__).parents[1], subprocess.PIPE
    with subprocess.Popen(command, cwd=root, env=environment, stdin=pipe, stdout=pipe, text=True) as rust:
        assert rust.stdin and rust.stdout
        rounds = []
        for _ in range(ROUNDS):
            print(SCANS, file=rust.stdin, flush=True)
            rounds.append((float(rust.stdout.readline()), median_call(scanner, prompt)))
    return rounds


def throughput(scanner: Scanner, prompt: str, threads: int) -> float:
    with ThreadPoolExecutor(threads) as pool:
        start = perf_counter()
        list(pool.map(median_call, [scanner] * threads, [prompt] * threads))
        return threads * SCANS / (perf_counter() - start)


def meets_targets(scanner: Scanner, prompt: str) -> bool:
    print(prompt)
    times = call_times(scanner, prompt)
    overhead = median(python / rust for rust, python in times) - 1
    rust, python = (median(side) * 1e6 for side in zip(*times, strict=True))
    print(f"Rust {rust:.0f} µs, Python {python:.0f} µs: {overhead:+.1%} (target: at most {MOST_OVERHEAD:+.0%})")

    rates = [(throughput(scanner, prompt, 1), throughput(scanner, prompt, 2)) for _ in range(ROUNDS)]
    speedup = median(two / one for one, two in rates)
    one, two = (median(side) for side in zip(*rates, strict=True))
    print(f"one thread {one:.0f}/s, two {two:.0f}/s: {speedup:.2f} times (target: at least {LEAST_SPEEDUP})")
    return overhead <= MOST_OVERHEAD and speedup >= LEAST_SPEEDUP


def main() -> int:
    scanner = Scanner()
    met = [meets_targets(scanner, prompt) for prompt in PROMPTS]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
