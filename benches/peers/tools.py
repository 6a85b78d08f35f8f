"""Builds and fetches what the tools need, and gives the command that starts each."""

import os
import subprocess
import sys
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from process import Command

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
# Caches and results. Git ignores it.
WORK = HERE / "work"

STOCK_MODEL = "Xenova/all-MiniLM-L6-v2"
STOCK_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"

RUST, PYTHON, CLI = "promptsieve (Rust)", "promptsieve (Python)", "promptsieve (CLI)"
DEFENDER, JAILGUARD, BASELINE = "Defender", "JailGuard", "baseline"
OURS = (RUST, PYTHON, CLI)


def prepare() -> None:
    """Set PROMPTSIEVE_PROGRAMS to a folder like target/release to skip the build."""
    if "PROMPTSIEVE_PROGRAMS" not in os.environ:
        subprocess.run(["cargo", "build", "--release", "--bins", "--example", "timed"], cwd=ROOT, check=True)
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    # One runtime for all but JailGuard, which links its own.
    libraries = Path(str(distribution("onnxruntime").locate_file("onnxruntime/capi")))
    os.environ["ORT_DYLIB_PATH"] = str(next(libraries.glob("libonnxruntime.so.*")))
    link = WORK / "jailguard" / "all-MiniLM-L6-v2.onnx"
    link.parent.mkdir(parents=True, exist_ok=True)
    if not link.exists():
        link.unlink(missing_ok=True)
        link.symlink_to(stock_model() / "onnx" / "model.onnx")
    os.environ["JAILGUARD_MODEL_DIR"] = str(link.parent)


@cache
def stock_model() -> Path:
    def fetch(name: str) -> Path:
        cached = try_to_load_from_cache(STOCK_MODEL, name, revision=STOCK_REVISION)
        return Path(cached if isinstance(cached, str) else hf_hub_download(STOCK_MODEL, name, revision=STOCK_REVISION))

    fetch("onnx/model.onnx")
    fetch("onnx/model_quantized.onnx")
    return fetch("tokenizer.json").parent


def cli(*options: str | Path) -> Command:
    return [_programs() / "promptsieve", "scan", "--jsonl", "-", *options]


def rust(*arguments: str | Path) -> Command:
    return [_programs() / "examples" / "timed", *arguments]


def python(tool: str, *arguments: str | Path) -> Command:
    return [sys.executable, HERE / "worker.py", tool, *arguments]


def field() -> dict[str, Command]:
    """Every tool, at its default settings."""
    return {
        RUST: rust(),
        PYTHON: python("promptsieve"),
        CLI: cli(),
        DEFENDER: python("defender"),
        JAILGUARD: python("jailguard"),
        BASELINE: python("baseline", stock_model()),
    }


def _programs() -> Path:
    return Path(os.environ.get("PROMPTSIEVE_PROGRAMS", ROOT / "target" / "release"))
