"""What `always` grants in Claude Code: its own suggestions, kept to this session and out of every file."""

from pathlib import PurePath

from email_me.model.letter import Json
from email_me.model.reasons import Grant
from email_me.model.request import Rule

ACCEPT_EDITS = {"type": "setMode", "mode": "acceptEdits"}


def of(suggestions: list[Json]) -> Rule:
    """Empty if any of it is of a kind that we could not show."""
    entries = []
    for each in suggestions:
        if each.get("type") == "addRules" and each.get("behavior") == "allow":
            entries += [(Grant.RULE, _written(rule)) for rule in each["rules"]]
        elif each.get("type") == "addDirectories":
            entries += [(Grant.FOLDER, folder) for folder in each["directories"]]
        elif ACCEPT_EDITS.items() <= each.items():
            entries.append((Grant.EDITS, ""))
        else:
            return Rule()
    # Echoed as it came, a suggestion would be written to .claude/settings.local.json.
    updates = tuple(each | {"destination": "session"} for each in suggestions)
    return Rule(tuple((grant.code, what) for grant, what in entries), updates)


def is_guarded(tool_input: Json, folder: str) -> bool:
    """The host asks about .git, .claude and their like even while it accepts edits."""
    path = PurePath(tool_input.get("file_path") or ".unknown")
    inside = path.relative_to(folder) if path.is_relative_to(folder) else path
    return any(part.startswith(".") for part in inside.parts)


def _written(rule: Json) -> str:
    return f"{rule['toolName']}({rule['ruleContent']})" if rule.get("ruleContent") else str(rule["toolName"])
