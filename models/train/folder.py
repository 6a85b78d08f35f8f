"""Writes a model folder as the hub lays one out, with the calibration that the scanner reads."""

import hashlib
import json
import math
from pathlib import Path

from tokenizers import Tokenizer

import export
from examples import HOOKS
from network import ROW, Network

# How much the nearest pattern's lead over the nearest benign example adds to the head's logit.
COSINE_WEIGHT = 5.0
# Levels under which a score is the logistic function of a quarter of the raw value.
PROBE_SCALE = 4
PROBE_LEVELS = {hook: {"flag": 0.0, "block": PROBE_SCALE * math.log(9)} for hook in HOOKS}


def write(out: Path, network: Network, tokenizer: Tokenizer, activations: export.Activations | None) -> None:
    export.write(network, out / "onnx" / "model.onnx", activations)
    (out / "tokenizer.json").write_text(tokenizer.to_str())
    (out / "sentence_bert_config.json").write_text(json.dumps({"max_seq_length": ROW}) + "\n")
    write_calibration(out, PROBE_LEVELS, {})


def write_calibration(out: Path, levels: dict[str, dict[str, float]], screen: dict[str, float]) -> None:
    digest = hashlib.sha256((out / "onnx" / "model.onnx").read_bytes() + (out / "tokenizer.json").read_bytes())
    calibration = {
        "fingerprint": digest.hexdigest()[:16],
        "cosine_weight": COSINE_WEIGHT,
        "levels": levels,
        "screen": screen,
    }
    (out / "promptsieve.json").write_text(json.dumps(calibration, indent=2) + "\n")
