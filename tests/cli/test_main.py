from harness import contrail


def test_no_command_is_wrong_usage():
    assert "Usage" in contrail(status=2).stderr


def test_unknown_command_is_named_and_stays_text():
    assert "no command 'fly\\x1b[2J'" in contrail("fly\x1b[2J", status=2).stderr


def test_help_lists_the_commands():
    assert "convert" in contrail("--help").stdout
