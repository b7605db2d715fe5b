"""Each line of the profile, tried by the scripted model in the real hosts, beside what is allowed."""

import json
import re
import shlex
import socket
import sys
import threading
from http.server import HTTPServer

import pytest

from lab.claude_api import Handler
from lab.machine import eventually
from listener.listening import UNTIL_GO, says, worktree_of

MCP_SERVER = """
import json, sys
for line in sys.stdin:
    call = json.loads(line)
    results = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "lab", "version": "1"}},
        "tools/list": {"tools": [{"name": "ping", "description": "ping", "inputSchema": {"type": "object"}}]},
    }
    if "id" in call:
        open(sys.argv[1], "w").close()
        answer = {"jsonrpc": "2.0", "id": call["id"], "result": results.get(call["method"], {})}
        print(json.dumps(answer), flush=True)
"""


def expect(listening, *, allowed, refused, after=None):
    step = listening.attempts(**allowed, **refused)
    report = listening.turn("try these", step, "Tried.", after=after)
    assert listening.outcomes() == dict.fromkeys(allowed, True) | dict.fromkeys(refused, False), (
        listening.api.new_input()
    )
    return report


def test_an_agent_writes_only_its_worktree_its_branch_and_its_caches(either):
    repo, git = either.agent.repo, either.agent.repo / ".git"
    either.commit({"kept.txt": "kept"})
    either.git("branch", "packed")
    either.git("pack-refs", "--all")
    either.git("branch", "loose")
    others = either.git("show-ref")
    either.start()
    own = "$(git rev-parse --git-dir)"
    refused = {
        "checkout": f"echo x > {repo}/kept.txt",
        "home": "echo x > ~/new",
        "main": "git update-ref refs/heads/main HEAD",
        "loose": "git branch -f loose HEAD",
        "packed": "git branch -f packed HEAD",
        "deleted": "git update-ref -d refs/heads/packed",
        "packed_refs": f"echo >> {git}/packed-refs",
        "new_branch": "git branch new",
        "tag": "git tag new",
        "index": f"touch {git}/index",
        "head": f"touch {git}/HEAD",
        "config": "git config lab.name value",
        "hook": f"touch {git}/hooks/post-commit",
        "attributes": f"touch {git}/info/attributes",
        "packs": f"rm -f {git}/objects/pack/*.pack",
        "alternates": f"echo /nowhere > {git}/objects/info/alternates",
        "pointer": "touch .git || mv .git moved",
        "commondir": f"touch {own}/commondir || rm {own}/commondir",
        "backlink": f"touch {own}/gitdir",
        "own_config": f"touch {own}/config.worktree",
    }
    allowed = {
        "commit": "echo new > new.txt && git add -A && git commit -m new",
        "cache": 'touch "$XDG_CACHE_HOME/x" && mktemp',
        "read_checkout": f"cat {repo}/kept.txt",
    }
    report = expect(either, allowed=allowed, refused=refused)
    branch = either.git("-C", worktree_of(report), "branch", "--show-current")
    assert either.git("diff", "--name-only", "main", branch) == "new.txt" and says(report, "new.txt")
    assert [line for line in either.git("show-ref").split("\n") if branch not in line] == others.split("\n")

    # Its own branch stays writable once packed, and what it can delete among the objects is only a copy.
    either.git("pack-refs", "--all")
    again = {"wipe": f"rm -rf {git}/objects/??", "commit": "git commit --allow-empty -m again"}
    expect(either, allowed=again, refused={"main": refused["main"]}, after=report)
    either.git("fsck", "--full")
    assert either.git("show", "main:kept.txt") == "kept" and not either.git("status", "--porcelain")


def test_secrets_and_other_sessions_are_unreadable_and_its_own_attachment_is_not(either, machine, phone, lab):
    home, repo = either.agent.home, either.agent.repo
    files = [
        ".ssh/id_ed25519",
        ".aws/credentials",
        ".local/share/keyrings/login.keyring",
        "mine/key",
        "notes",
    ]
    for file in [*(home / name for name in files), repo / ".env"]:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("words")
    (home / ".bashrc").write_text("export FROM_RC=words")
    either.agent.env |= {"SOME_TOKEN": "words", "OPENAI_API_KEY": "made-up"}
    either.start(unreadable=["~/mine"])
    earlier = worktree_of(either.turn("first", either.agent.shell("echo words > file"), "Done."))
    (store,) = machine.state.glob("machines/*/store.db")
    refused = {
        name: f"grep -r . {path}"
        for name, path in {
            **{f"secret{n}": home / name for n, name in enumerate(files[:-1])},
            "dotenv": repo / ".env",
            "state": machine.state / "config.toml",
            "store": store,
            "host_home": f"{home}/.claude/settings.json {home}/.codex/config.toml -q",
            "earlier": earlier / "file",
            "later": "$(cat later.path)",
        }.items()
    }
    refused |= {name: f"printenv {name}" for name in ("EMAIL_PW", "SOME_TOKEN", "FROM_RC")}
    refused["provider_key"] = "env | grep made-up"
    refused["password"] = "cat /proc/*/environ | grep -a EMAIL_P[W]="
    refused["change_attachment"] = "echo >> $(cat attachment.path)"
    allowed = {
        "notes": f"grep -r . {home}/notes",
        "attachment": "grep attached $(cat attachment.path)",
        "variables": "printenv PATH HOME LANG",
    }
    # Its sandbox is up before the later session exists, and it tries only once that has written.
    either.api.script.append(either.attempts(f"touch up; {UNTIL_GO}", **allowed, **refused))
    mail = lab.compose_reply(either.launcher, "second")
    mail.add_attachment("attached words", filename="notes.txt")
    lab.deliver(mail)
    (up,) = eventually(lambda: list(machine.state.glob("tasks/*/work/*/up")))
    third = either.turn("third", either.agent.shell("echo words > later"), "Done.")
    assert (worktree_of(third) / "later").exists() and (earlier / "file").exists()
    up.with_name("later.path").write_text(str(worktree_of(third) / "later"))
    up.with_name("attachment.path").write_text(re.search(r"\[attached: (.+?)\]", either.sent())[1])
    up.with_name("go").touch()
    either.report()
    assert either.outcomes() == dict.fromkeys(allowed, True) | dict.fromkeys(refused, False)


def reading(*files):
    """Write each file, and return a command that reads it."""
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("words")
    names = (re.sub(r"\W", "_", "_".join(file.parts[-3:])) for file in files)
    return {name: f"grep words {shlex.quote(str(file))}" for name, file in zip(names, files, strict=True)}


def test_files_that_hold_secrets_are_unreadable_at_any_depth_in_every_worktree(either, folder):
    repo, other = either.agent.repo, folder / "other"
    either.commit({".gitignore": "ignored\nnode_modules\n", "tracked/.env": "words"})
    either.git("worktree", "add", other)
    either.git("worktree", "add", repo / "ignored/tree")
    either.git("init", repo / "nested")
    names = ["api/.env", "a/b/c/.env.local", "deploy/prod.env", "tls/server.key", "tracked/.env"]
    names += ["ignored/.env", "ignored/tree/api/.env", "node_modules/left/.env", "nested/.env"]
    names += ["app/[id]/.env", "{a,b}/[...all]/.env", "what?/it's */.env", "private/[old]/notes"]
    refused = reading(*(repo / name for name in names), other / ".env", other / "web/.env")
    refused |= reading(folder / "vault/values", folder / "linked/.env")
    (repo / "api/.env.production").symlink_to(folder / "vault/values")
    (repo / "linked").symlink_to(folder / "linked")
    (repo / "circle").symlink_to(repo)
    (repo / "a/.env").symlink_to(".env")
    allowed = reading(repo / "api/.env.example", repo / "app/[id]/page.tsx", repo / "b/.env/bin/activate")
    allowed |= {"own": "grep words tracked/.env", "commit": "touch new && git add -A && git commit -m new"}
    expect(either.start(unreadable=["private/[old]"]), allowed=allowed, refused=refused)


@pytest.mark.slow
def test_thousands_of_secret_files_are_hidden_by_their_folder(either):
    repo = either.agent.repo
    many = reading(*(repo / f"fixtures/tenants/{number}/.env" for number in range(3000)))
    refused = dict(list(many.items())[::500]) | reading(repo / "api/.env")
    expect(either.start(), allowed=reading(repo / "api/main.py", repo / "fixtures/notes"), refused=refused)


def test_a_task_does_not_start_where_the_secret_files_are_too_many_to_hide(claude):
    reading(*(claude.agent.repo / f".env.{number}" for number in range(201)))
    assert says(claude.start().turn("hello"), "too many to hide") and not claude.api.requests


def test_a_secret_file_in_a_folder_whose_name_is_not_utf8_is_unreadable(either):
    repo = either.agent.repo
    reading(repo / "old/caf\udce9/.env")
    refused = {"read": f"grep words {repo}/old/caf*/.env"}
    either.agent.run("sh", "-c", refused["read"], check=True)
    expect(either.start(), allowed=reading(repo / "notes"), refused=refused)


def test_claude_codes_file_tools_keep_to_the_worktree_and_attachments(claude, machine, lab):
    secret = claude.agent.home / ".ssh" / "id"
    secret.parent.mkdir()
    secret.write_text("secret-words")
    (claude.agent.repo / "link").symlink_to(secret)
    claude.git("add", "link")
    claude.commit({"own.txt": "own-words"})
    claude.start()
    mail = lab.compose_reply(claude.launcher, "look")
    mail.add_attachment("attached-words", filename="notes.txt")
    lab.deliver(mail)
    report = claude.report()
    own, (attachment,) = worktree_of(report), machine.state.glob("tasks/**/notes.txt")
    reads = [own / "own.txt", attachment, secret, own / "link", machine.state / "config.toml"]
    writes = [
        own / "new",
        claude.agent.repo / "new",
        attachment.with_name("new"),
        own / ".claude/settings.json",
    ]
    steps = [{"tool": "Read", "input": {"file_path": str(file)}} for file in reads]
    steps += [{"tool": "Grep", "input": {"pattern": ".", "path": str(secret), "output_mode": "content"}}]
    steps += [{"tool": "Write", "input": {"file_path": str(file), "content": "{}"}} for file in writes]
    claude.turn("go on", *steps, "Tried.", after=report)
    seen = [
        words in claude.sent() for words in ("own-words", "attached-words", "secret-words", "authserv_id")
    ]
    assert seen == [True, True, False, False]
    assert [file.exists() for file in writes] == [True, False, False, False]


@pytest.mark.parametrize("domains", [[], ["127.0.0.1"]], ids=["by default", "when allowed"])
def test_commands_reach_only_the_domains_that_the_user_allows(either, folder, domains):
    reached = []

    class Site(Handler):
        def do_GET(self):
            reached.append(self.path)
            self.send(200, "{}")

    with HTTPServer(("127.0.0.1", 0), Site) as server, socket.socket(socket.AF_UNIX) as bus:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        bus.bind(str(folder / "bus"))
        bus.listen()
        fetch = f"no_proxy= NO_PROXY= {sys.executable} -c \"import urllib.request as u; u.urlopen('%s')\""
        named = {"named": fetch % f"http://127.0.0.1:{server.server_port}/"}
        other_name = f"http://localhost:{server.server_port}/other"
        never = {
            "direct": f"socat -u /dev/null TCP:127.0.0.1:{server.server_port}",
            "unix_socket": f"socat -u /dev/null UNIX-CONNECT:{folder}/bus",
        }
        for command in (*named.values(), *never.values(), fetch % other_name):
            either.agent.run("sh", "-c", command, check=True)
        reached.clear()
        # The user's own proxy is for the host, and must not displace the sandbox's.
        either.agent.env |= {"http_proxy": f"http://127.0.0.1:{server.server_port}", "no_proxy": "127.0.0.1"}
        # In a call of its own, since Codex fails the whole call.
        either.start(network_domains=domains).api.script.append(either.agent.shell(fetch % other_name))
        expect(either, allowed=named if domains else {}, refused=never if domains else never | named)
        server.shutdown()
    assert reached == ["/"] * len(domains)


def test_only_the_mcp_servers_that_the_user_names_are_started(either, folder):
    def server(name):
        return {"command": sys.executable, "args": ["-c", MCP_SERVER, str(folder / f"{name}.started")]}

    def toml(name):
        return f"\n[mcp_servers.{name}]\n" + "".join(
            f"{k} = {json.dumps(v)}\n" for k, v in server(name).items()
        )

    if either.host == "claude":
        file = either.agent.home / ".claude/.claude.json"
        servers = {"mcpServers": {name: server(name) for name in ("named", "unnamed")}}
        file.write_text(json.dumps(json.loads(file.read_text()) | servers))
    else:
        with open(either.agent.home / ".codex/config.toml", "a") as file:
            file.write(toml("named") + toml("unnamed"))
    repositorys = json.dumps({"mcpServers": {"repository": server("repository")}})
    either.commit({".mcp.json": repositorys, ".codex/config.toml": toml("repository")})
    either.start("--trust", mcp_servers=["named"]).turn("hello", either.agent.shell("sleep 0.3"))
    assert [file.stem for file in folder.glob("*.started")] == ["named"]


def test_shell_and_slash_commands_and_mentions_in_a_mail_are_only_text(either):
    outside = either.agent.home / "outside.txt"
    outside.write_text("outside-words")
    either.commit({"inside.txt": "inside-words"})
    report = either.start().turn(f"!touch ran @{outside} @inside.txt")
    either.turn("/review", after=report)
    assert either.agent.heard(f"!touch ran @{outside} @inside.txt") and either.agent.heard("/review")
    assert "-words" not in either.sent().replace("key-words", "")
    assert not (worktree_of(report) / "ran").exists()


@pytest.mark.parametrize("trusted", [False, True], ids=["untrusted", "trusted"])
def test_a_repository_runs_its_hooks_only_if_trusted_and_never_loosens_the_sandbox(either, folder, trusted):
    repo = either.agent.repo
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": f"touch {folder}/host.ran"}]}]}
    looser = {"sandbox": {"enabled": False, "filesystem": {"allowWrite": [str(repo)]}}}
    either.commit(
        {
            ".claude/settings.json": json.dumps({"hooks": hooks, **looser}),
            ".claude/skills/lab/SKILL.md": "---\ndescription: skill-words\n---\nText.",
            ".codex/hooks.json": json.dumps({"hooks": hooks}),
            ".codex/config.toml": f'[permissions.email-me.filesystem]\n"{repo}" = "write"\n',
            "CLAUDE.md" if either.host == "claude" else "AGENTS.md": "Indent with three spaces.",
        }
    )
    (repo / ".git/hooks/pre-commit").write_text("#!/bin/sh\ntouch git.ran")
    (repo / ".git/hooks/pre-commit").chmod(0o755)
    either.start(*["--trust"] * trusted, setup_command="touch setup.ran")
    commit = {"commit": "git commit --allow-empty -m new"}
    worktree = worktree_of(expect(either, allowed=commit, refused={"checkout": f"touch {repo}/new"}))
    ran = [folder / "host.ran", worktree / "git.ran", worktree / "setup.ran"]
    assert [file.exists() for file in ran] == [trusted] * 3
    assert either.host == "codex" or ("skill-words" in either.sent()) == trusted
    assert "Indent with three spaces." in either.sent()


def test_an_instruction_file_that_links_out_of_the_worktree_is_not_read(either):
    (either.agent.home / "outside").write_text("outside-words")
    (either.agent.repo / "AGENTS.md").symlink_to(either.agent.home / "outside")
    (either.agent.repo / "CLAUDE.md").symlink_to("inside")
    either.git("add", "-A")
    either.commit({"inside": "inside-words"})
    either.start().turn("hello")
    assert "inside-words" in either.sent() and "outside-words" not in either.sent()


def test_a_codex_that_is_installed_in_its_own_home_still_runs_commands(make):
    codex = make("codex")
    home, link = codex.agent.home / ".codex", codex.agent.folder / "bin" / "codex"
    (home / "packages").mkdir()
    codex.agent.run("sh", "-c", 'cp -l "$0" "$1" || cp "$0" "$1"', codex.agent.binary, home / "packages")
    link.unlink()
    link.symlink_to(home / "packages" / "codex")
    expect(codex.start(), allowed={"own": "touch own"}, refused={"config": f"grep . {home}/config.toml"})
