"""Finds the ONNX Runtime library of the `onnxruntime` package, without importing it."""

import os
from importlib.util import find_spec
from pathlib import Path

from .errors import RuntimeLibraryError

_LIBRARY_NAMES = ("libonnxruntime.so*", "libonnxruntime.*dylib", "onnxruntime.dll")


def prepare_runtime() -> Path:
    """Turns the runtime's telemetry off, and returns its library: ORT_DYLIB_PATH, or else the package's."""
    # The core would set this too, but without the GIL, which guards the environment in a Python process.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    if chosen := os.environ.get("ORT_DYLIB_PATH"):
        return Path(chosen)
    package = find_spec("onnxruntime")
    if package and package.origin:
        for name in _LIBRARY_NAMES:
            for library in Path(package.origin).with_name("capi").glob(name):
                return library
    raise RuntimeLibraryError("ONNX Runtime: not found; run `pip install -U onnxruntime`, or set ORT_DYLIB_PATH")
