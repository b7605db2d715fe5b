import json
import subprocess

from lab.machine import CACHE, LAUNCHER


def demo(tmp_path, *arguments):
    environment = {
        "PATH": "/usr/bin:/bin",
        "HOME": str(tmp_path),
        "XDG_CACHE_HOME": CACHE,
        "EMAIL_PW": "mine",
    }
    command = [LAUNCHER, "demo", *arguments]
    return subprocess.run(command, env=environment, input="", capture_output=True, text=True)


def test_the_demo_makes_a_round_trip_and_leaves_nothing(tmp_path):
    shown = demo(tmp_path, "--reply", "Yes, 开 a [draft]").stdout
    assert "Shall I open a pull request?" in shown and "cart.py" in shown
    assert "Bash(pytest *)" in shown and '"destination": "session"' in shown
    assert json.loads(shown.splitlines()[-1])["reason"].endswith("\n\nYes, 开 a [draft]")
    assert not list(tmp_path.iterdir())


def test_the_demo_shows_the_answer_to_a_control(tmp_path):
    assert "disarmed" in demo(tmp_path, "--reply", "stop").stdout


def test_with_no_terminal_the_demo_names_the_option(tmp_path):
    assert "--reply" in demo(tmp_path).stderr
