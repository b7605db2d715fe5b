"""The manual's commands, from a git URL: install, a round trip, upgrade, remove."""

import shutil
import subprocess

import pytest

from email_me import __version__
from lab.git_server import serving
from lab.machine import eventually

PLUGIN = "email-me@email-me"
STEPS = {
    "claude": {
        "install": [f"install {PLUGIN}"],
        "upgrade": ["marketplace update email-me", f"update {PLUGIN}"],
        "remove": [f"uninstall {PLUGIN}", "marketplace remove email-me"],
    },
    "codex": {
        "install": [f"add {PLUGIN}"],
        "upgrade": ["marketplace upgrade email-me", f"add {PLUGIN}"],
        "remove": [f"remove {PLUGIN}", "marketplace remove email-me"],
    },
}


def commit(folder):
    script = (
        "git init -qb main && git add . && git -c user.name=t -c user.email=t@lab.test commit -qm release"
    )
    subprocess.run(script, shell=True, cwd=folder, check=True)


@pytest.fixture
def published(folder, plugin):
    origin = shutil.copytree(plugin, folder / "git" / "email-me.git")
    commit(origin)
    with serving(origin.parent) as url:
        yield origin, f"{url}/{origin.name}"


def round_trip(agent, phone, words):
    agent.start()
    agent.arm()
    agent.api.script.append(f"Before {words}")
    agent.type("begin")
    phone.reply(phone.receive(f"Before {words}"), words)
    eventually(lambda: agent.heard(words), 40)


@pytest.mark.parametrize("host", STEPS)
@pytest.mark.slow
def test_install_upgrade_and_remove(real_host, published, machine, phone, host):
    (origin, url), agent = published, real_host(host, install=False)

    def take(step):
        for command in STEPS[host][step]:
            agent.cli("plugin", *command.split(), check=True)

    agent.cli("plugin", "marketplace", "add", url, check=True)
    take("install")
    round_trip(agent, phone, "the old version")
    for name in (".claude-plugin/plugin.json", ".codex-plugin/plugin.json", "scripts/email_me/__init__.py"):
        (origin / name).write_text((origin / name).read_text().replace(__version__, "99.0.0"))
    commit(origin)
    take("upgrade")
    round_trip(agent, phone, "the new version")
    assert "bridge 99.0.0 started" in machine.log()
    take("remove")
    assert "email-me" not in agent.cli("plugin", "list").stdout


def test_claude_code_installs_it_for_one_project(real_host, published, phone):
    agent = real_host("claude", install=False)
    agent.cli("plugin", "marketplace", "add", "--scope", "project", published[1], check=True)
    agent.cli("plugin", "install", "--scope", "project", PLUGIN, check=True)
    assert PLUGIN not in (agent.home / ".claude/settings.json").read_text()
    round_trip(agent, phone, "in this project")


@pytest.mark.slow
def test_codex_enables_it_for_one_project(real_host, phone):
    agent = real_host("codex")
    settings = agent.home / ".codex/config.toml"
    settings.write_text(settings.read_text().replace("enabled = true", "enabled = false"))
    agent.cli("exec", "--dangerously-bypass-hook-trust", "$email-me:remote status", check=True)
    assert agent.heard("$email-me:remote status")
    (agent.repo / ".codex").mkdir()
    (agent.repo / ".codex/config.toml").write_text(f'[plugins."{PLUGIN}"]\nenabled = true\n')
    round_trip(agent, phone, "in this project")
