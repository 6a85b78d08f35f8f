"""Exports a BERT sentence-transformer that has no ONNX file, as a folder for `--model`."""

import argparse
import shutil
from pathlib import Path

import export
import teacher
from network import Network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="such as sentence-transformers/all-MiniLM-L12-v2")
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    hub = teacher.download(arguments.name, revision=None)
    export.write(Network(hub), arguments.out / "onnx" / "model.onnx", None, with_head=False)
    shutil.copytree(hub, arguments.out, ignore=shutil.ignore_patterns("*.safetensors"), dirs_exist_ok=True)


if __name__ == "__main__":
    main()
