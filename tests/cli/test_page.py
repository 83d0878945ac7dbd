"""The page, in Chromium. The tests themselves are in web/tests."""

import os

import pytest

import view_traces
from harness import CONTRAIL, ROOT, contrail, run, tool


def test_page(tmp_path):
    if not (ROOT / "web/node_modules/playwright-core").exists():
        pytest.skip("Playwright is not installed; run scripts/web-tools")
    places = {"CHROMIUM": tool("chromium"), "CONTRAIL": str(CONTRAIL), "TRACES": str(tmp_path)}
    mission = view_traces.mission().write(tmp_path / "mission")
    (tmp_path / "rules").write_text("function write elapsed_max <= 100us\n"
                                    "thread control missed_deadlines <= 0\n")
    contrail("report", mission, "--rules", tmp_path / "rules", "-o", tmp_path / "mission.html")
    hour = view_traces.hour(160_000).write(tmp_path / "hour")
    assert "overview" in contrail("report", hour, "-o", tmp_path / "hour.html").stderr
    contrail("report", *view_traces.campaign(tmp_path), "-o", tmp_path / "campaign.html")
    view_traces.crowd().write(tmp_path / "crowd")
    view_traces.herd().write(tmp_path / "herd")
    view_traces.gauge(tmp_path / "gauge")
    (tmp_path / "crash.log").symlink_to(ROOT / "examples/crash.log")
    (tmp_path / "stream.bin").write_bytes(view_traces.long_stream())

    result = run(tool("node"), "--test-reporter=spec", ROOT / "web/tests/page.test.js",
                 env=os.environ | places, status=None, timeout=900)
    print(result.stdout, result.stderr)
    assert result.returncode == 0


@pytest.mark.parametrize("name", ["pieces", "text"])
def test_without_a_browser(name):
    run(tool("node"), ROOT / f"web/tests/{name}.test.js")
