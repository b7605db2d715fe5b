"""The table itself, in every state and for every event, and its copy in the architecture page."""

import importlib
import itertools
import pkgutil

import pytest

from email_me import model
from email_me.letters import wording
from email_me.model.reason import Reason
from email_me.model.refusals import Ignored
from email_me.model.session import ARMED, Activity, Brake, Holder, Mode, State
from email_me.sessions.lifecycle import TABLES, Effect, Happened, after
from email_me.store.formats import from_1
from lab.machine import CHECKOUT

STEPS = [
    (state, event, after(state, event))
    for state in itertools.starmap(State, itertools.product(Mode, Activity, Brake, Holder))
    for event in Happened
]


def printed(part):
    def names(members):
        return ", ".join(member.name.lower().replace("_", " ") for member in members)

    def cells(row):
        becomes = names([row.after]) if row.after else "the same"
        return names(row.before) or "any", names(row.events), becomes, names(row.effects)

    rows = [f"| {' | '.join(cells(row))} |" for row in TABLES[part]]
    return "\n".join([f"| {part.capitalize()} | Event | Becomes | Effects |", "|---|---|---|---|", *rows, ""])


@pytest.mark.parametrize("part", TABLES)
def test_the_architecture_page_prints_the_table(part):
    assert f"\n{printed(part)}\n" in (CHECKOUT / "docs/architecture.md").read_text(), printed(part)


def test_only_the_owner_frees_the_brake():
    freeing = {event for state, event, step in STEPS if step.state.brake is Brake.FREE is not state.brake}
    assert freeing == {Happened.OWNER_TYPED, Happened.REPLY_TAKEN, Happened.EXITED}


def test_a_stopped_session_begins_no_work():
    for state, _, step in STEPS:
        began = step.state.activity is Activity.WORKING and state.activity not in (
            Activity.WORKING,
            Activity.STUMBLED,
        )
        assert not (began and step.state.brake is not Brake.FREE)


def test_keys_close_and_the_queue_goes_back_whenever_a_session_is_disarmed():
    disarming = [step for state, _, step in STEPS if state.mode in ARMED and step.state.mode not in ARMED]
    assert disarming and all(
        {Effect.CLOSE_KEYS, Effect.RETURN_QUEUE} <= set(step.effects) for step in disarming
    )


def test_a_stop_that_was_ordered_is_always_confirmed():
    landing = [step for state, _, step in STEPS if state.brake is Brake.ORDERED is not step.state.brake]
    assert landing and all(Effect.CONFIRM_STOP in step.effects for step in landing)


def reasons():
    for module in pkgutil.iter_modules(model.__path__):
        importlib.import_module(f"email_me.model.{module.name}")
    return {reason.code for family in Reason.__subclasses__() if family is not Ignored for reason in family}


def test_every_reason_has_its_words_in_both_languages_and_no_words_are_left_over():
    worded = {name for name, entry in wording.entries() if "." in name and entry["en"] and entry["zh"]}
    assert worded == reasons()


def test_every_reason_of_format_1_is_still_a_reason():
    assert set(from_1.CODES.values()) <= reasons()
