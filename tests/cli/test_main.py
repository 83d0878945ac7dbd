from harness import CONTRAIL, ROOT, contrail, run


def test_no_command_is_wrong_usage():
    assert "Usage" in contrail(status=2).stderr


def test_unknown_command_is_named_and_stays_text():
    assert "no command 'fly\\x1b[2J'" in contrail("fly\x1b[2J", status=2).stderr


def test_help_lists_the_commands():
    assert "convert" in contrail("--help").stdout


def test_the_demo_runs_to_its_report(tmp_path):
    (tmp_path / "scripts").mkdir()
    (tmp_path / "build").mkdir()
    for path, source in [("scripts/demo", ROOT / "scripts/demo"), ("build/contrail", CONTRAIL),
                         ("examples", ROOT / "examples"), ("tests", ROOT / "tests")]:
        (tmp_path / path).symlink_to(source)
    shown = run(tmp_path / "scripts/demo").stdout
    assert "fatal error" in shown and "status 4" in shown
    assert (tmp_path / "build/demo/report.html").stat().st_size > 10_000


def test_only_the_viewer_pays_for_the_web_server():
    assert "microhttpd" not in run("ldd", CONTRAIL).stdout
    assert "microhttpd" in run("ldd", CONTRAIL.with_name("contrail-view")).stdout
