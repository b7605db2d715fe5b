"""The shape that docs/architecture.md describes, and docs whose links lead somewhere."""

import ast
import re
import subprocess
import sys

import pytest

from email_me import hosts
from lab.machine import CHECKOUT

PACKAGE = CHECKOUT / "scripts" / "email_me"
SOURCES = {str(file.relative_to(PACKAGE)): file.read_text() for file in PACKAGE.rglob("*.py")}
LAYERS = [
    {"__main__"},
    {"cli", "hook", "rescue"},
    {"bridge", "listener", "demo"},
    {"sessions"},
    {"hosts"},
    {"ways"},
    {"mail", "letters"},
    {"store"},
    {file.removesuffix(".py").partition("/")[0] for file in SOURCES} - {"model"},
    {"model"},
]
SQL = (
    r"\b(SELECT .* FROM|INSERT .*INTO|UPDATE \w+ SET|DELETE FROM|ORDER BY|IS NOT NULL|json_extract)\b|\w = \?"
)
WAYS = "|".join({way for host in hosts.AGENTS.values() for way in host._ways})
# Each rule: what it looks for, and the only files that may hold that.
RULES = {
    "SQL": (SQL, ("store/",)),
    "a query's parts": (r"\._db\b|\._connection\.execute", ("store/",)),
    "a write to a session's state": (r"\bset_state\(", ("store/sessions.py", "sessions/transitions.py")),
    "the time of day": (r"\btime\.time(_ns)?\(|datetime\.now\(", ("model/clock.py",)),
    "a host's package": (
        r"email_me\.hosts\.(claude|codex)\b",
        ("hosts/claude/", "hosts/codex/", "hosts/__init__.py"),
    ),
    "a host's name": (r"[\"'](claude|codex)[\"']", ("hosts/claude/", "hosts/codex/", "demo/")),
    "a test of a way's name": (rf"(way|name) (==|!=|in) \(?(\"({WAYS})\"|[A-Z]\w+\.name)", ()),
    "a step of admission": (r"admit\.(body_)?refusal\(|\bread\.read\(", ("mail/admission.py",)),
}


def part_of(file):
    return file.removesuffix(".py").partition("/")[0]


def layer(name):
    return next((depth for depth, names in enumerate(LAYERS) if name in names), len(LAYERS))


def imported_by(file):
    for node in ast.walk(ast.parse(SOURCES[file])):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("email_me"):
            yield from node.module.split(".")[1:2] or [alias.name for alias in node.names]


def test_imports_run_one_way():
    pairs = [(file, name) for file in SOURCES for name in imported_by(file)]
    assert [(file, name) for file, name in pairs if layer(name) < layer(part_of(file))] == []


def test_the_rules_never_import_the_mail_side():
    rules = [file for file in SOURCES if part_of(file) in ("sessions", "hosts", "ways")]
    assert [file for file in rules if {"mail", "letters"} & set(imported_by(file))] == []


@pytest.mark.parametrize("rule", RULES)
def test_each_thing_is_in_its_one_place(rule):
    pattern, places = RULES[rule]
    found = [file for file, source in SOURCES.items() if re.search(pattern, source)]
    assert [file for file in found if not file.startswith(places)] == []
    assert found or not places, "the pattern no longer finds even what is allowed"


def test_no_host_imports_another():
    for name in hosts.AGENTS:
        others = "|".join(set(hosts.AGENTS) - {name})
        own = [file for file in SOURCES if file.startswith(f"hosts/{name}/")]
        assert own and [file for file in own if re.search(rf"hosts\.({others})\b", SOURCES[file])] == []


def test_a_hook_loads_nothing_slow():
    program = "import sys; sys.path.insert(0, sys.argv[1]); import email_me.hook; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-ISBc", program, PACKAGE.parent], text=True).split()
    assert {"dataclasses", "inspect", "subprocess", "email", "ssl", "hashlib", "logging"} & set(
        loaded
    ) == set()


def test_no_source_file_is_long():
    assert [file for file, source in SOURCES.items() if source.count("\n") > 300] == []


@pytest.mark.parametrize(
    "page", sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")]), ids=lambda p: p.name
)
def test_every_link_in_the_docs_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
