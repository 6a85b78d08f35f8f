import json
import os
from pathlib import Path

import pytest

from promptsieve import Scanner

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


@pytest.fixture(scope="session")
def scanner():
    return Scanner()


@pytest.fixture(scope="session")
def assert_same():
    """Compares lists of reports. A score's last digit depends on how its batch was summed."""

    def outline(report):
        return report.verdict, [(f.path, f.start, f.end, f.category) for f in report.findings]

    def compare(reports, expected):
        assert list(map(outline, reports)) == list(map(outline, expected))
        assert [report.score for report in reports] == pytest.approx([one.score for one in expected], abs=1e-5)

    return compare


@pytest.fixture(scope="session")
def corpus():
    files = sorted(Path(__file__).parents[2].glob("tests/corpus/*.jsonl"))
    assert files
    return files


@pytest.fixture(scope="session")
def markers(tmp_path_factory):
    """Patterns that need no model: "bad_prompt" blocks under `prompt` alone, and so on; "dubious" flags."""
    hooks = ["prompt", "context", "tool_call"]
    patterns = [{"id": hook, "category": f"in_{hook}", "pattern": f"bad_{hook}", "hooks": hook} for hook in hooks]
    patterns.append({"id": "mild", "category": "mild", "pattern": "dubious", "severity": "low"})
    file = tmp_path_factory.mktemp("patterns") / "markers.json"
    file.write_text(json.dumps({"patterns": [{**pattern, "lexical_only": True} for pattern in patterns]}))
    return file


@pytest.fixture(scope="session")
def marker_scanner(markers):
    return Scanner(patterns=markers, builtin=False)
