"""The mails that ask the owner to decide. Every field of what is asked gets a block: none is summed up."""

import json
from pathlib import PurePath
from typing import Any

from email_me.letters.characters import one_line, without_marks
from email_me.letters.page import Block, Page
from email_me.model.letter import LetterKind
from email_me.model.request import markers_of

MAX_TOOL_NAME = 40
# Of the tools below. Off is their default, which says nothing.
_FLAGS = ("replace_all", "run_in_background", "dangerouslyDisableSandbox", "timeout")
_HEADLINES = {
    "Bash": "permission_command",
    "Edit": "permission_edit",
    "MultiEdit": "permission_edit",
    "apply_patch": "permission_edit",
    "Write": "permission_write",
}


def permission(page: Page) -> None:
    tool, given = page.data["tool"], page.data.get("input", {})
    page.exact = True
    headline = page.say(_HEADLINES.get(tool, "permission_tool"), tool=one_line(tool, MAX_TOOL_NAME))
    page.open("needs_you", headline)
    _said(page)
    _input(page, tool, given if isinstance(given, dict) else {"input": given})
    page.add("fact", tool, "label_tool")
    page.add("fact", page.data.get("folder"), "label_folder")
    _yes_or_no(page, "invite_permission", "button_allow", "button_deny")


def plan(page: Page) -> None:
    page.open("needs_you", page.say("plan_headline_revised" if page.data.get("revised") else "plan_headline"))
    _said(page)
    page.add("markdown", page.data["plan"])
    _yes_or_no(page, "invite_plan", "button_approve", "button_reject")


def confirm(page: Page) -> None:
    page.open("needs_you", page.say("confirm_headline"))
    page.add("quote", page.data["quote"])
    page.add("hint", page.say("confirm_why"))
    _yes_or_no(page, "invite_confirm", "button_run", "button_drop")


def question(page: Page) -> None:
    questions = page.data["questions"]
    several = len(questions) > 1
    page.open("needs_you", page.say("question_many" if several else "question_one", count=len(questions)))
    _said(page)
    for number, asked in enumerate(questions, 1):
        counter = page.say("question_number", number=number) if several else ""
        label = " · ".join(filter(None, (counter, asked.get("header"))))
        page.blocks.append(Block("title", asked["question"], label))
        markers = markers_of(asked)
        for choice, option in zip(markers, asked.get("options") or [], strict=True):
            reply = f"{number}: {choice}" if several else choice
            link = page.link(option["label"], reply) if page.replies else None
            page.blocks.append(
                Block("choice", f"{choice}. {option['label']}", "", option.get("description") or "", link)
            )
        if asked.get("multiSelect"):
            page.add(
                "hint",
                page.say("question_multiple", example=f"{number}: " * several + ", ".join(markers[:2])),
            )
    page.invite("invite_questions" if several else "invite_question")


def _yes_or_no(page: Page, invitation: str, yes: str, no: str) -> None:
    page.invite(invitation)
    if page.replies:
        page.approval = page.button(yes, "yes")._replace(primary=True)
        page.buttons.append(page.button(no, "no"))
        for grant, what in page.data.get("grants") or []:
            page.add("item", page.say(grant, what=what), "label_always")
            page.always = page.button("button_always", "always")


def _said(page: Page) -> None:
    # It is no part of what is approved, so nothing in it may stand in the way of that.
    page.add("quote", without_marks(page.data.get("said") or "").strip(), "label_said")


def _input(page: Page, tool: str, given: dict[str, Any]) -> None:
    """Show the fields we know in their own way, and then all the others by name."""
    rest = dict(given)

    def take(name: str) -> str:
        return str(rest.pop(name)) if _filled(rest.get(name)) else ""

    if tool in _HEADLINES:
        path, reason = take("file_path"), take("description")
        page.add("code", path, "label_file")
        page.add("code", take("command"), extra="diff" if tool == "apply_patch" else "bash")
        page.add("code", take("content"), "label_content", PurePath(path).suffix[1:])
        if isinstance(rest.get("old_string"), str) and isinstance(rest.get("new_string"), str):
            page.add("code", _edit(rest.pop("old_string"), rest.pop("new_string")), "label_edit", "edit")
        edits = rest.get("edits")
        if edits and isinstance(edits, list) and all(isinstance(edit, dict) for edit in edits):
            for number, edit in enumerate(rest.pop("edits"), 1):
                page.add("title", page.say("permission_edit_number", number=number))
                _input(page, "Edit", edit)
        page.add("quote", reason, "label_reason")
    for name, value in rest.items():
        if tool in _HEADLINES and name in _FLAGS and value in (False, None):
            continue
        text = value if _filled(value) else json.dumps(value, ensure_ascii=False, indent=2)
        # Quoted, so that a field cannot pose as one of our labels.
        label = json.dumps(name, ensure_ascii=False)
        page.blocks.append(Block("code", text, label, "" if _filled(value) else "json"))


def _filled(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _edit(old: str, new: str) -> str:
    """Every line of both, with the lines they share at each end shown once."""
    before, after = old.split("\n"), new.split("\n")
    start = _shared(before, after)
    end = _shared(before[start:][::-1], after[start:][::-1])
    parts = (
        (" ", before[:start]),
        ("-", before[start : len(before) - end]),
        ("+", after[start : len(after) - end]),
        (" ", before[len(before) - end :]),
    )
    return "\n".join(sign + line for sign, lines in parts for line in lines)


def _shared(one: list[str], other: list[str]) -> int:
    """How many lines the two start with."""
    differences = (number for number, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


KINDS = {
    LetterKind.PERMISSION: permission,
    LetterKind.QUESTION: question,
    LetterKind.PLAN: plan,
    LetterKind.CONFIRM: confirm,
}
