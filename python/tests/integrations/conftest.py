import os
from pathlib import Path

import pytest

os.environ.update(LANGSMITH_TRACING="false", LANGSMITH_TRACING_V2="false", LANGCHAIN_TRACING_V2="false")


@pytest.fixture(scope="module")
def offline_environment(tmp_path_factory):
    """For child processes: no telemetry, no user settings, and a failure if one tries another host."""
    home = tmp_path_factory.mktemp("home")
    refused = home / "refused-hosts.log"
    refused.touch()
    # Without this file, Ray asks cloud metadata servers where it runs, even with usage statistics off.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    bundled = ["MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES"]
    yield {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "PYTHONPATH": str(Path(__file__).with_name("offline")),
        "REFUSED_HOSTS_LOG": str(refused),
        "ORT_DISABLE_TELEMETRY": "1",
        "AWS_EC2_METADATA_DISABLED": "true",
        **{f"LITELLM_LOCAL_{name}": "True" for name in bundled},
        "RAY_ADDRESS": "local",
        "RAY_USAGE_STATS_ENABLED": "0",
        # Despite its name, this keeps Ray on the loopback on Linux too.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
    assert refused.read_text() == ""
