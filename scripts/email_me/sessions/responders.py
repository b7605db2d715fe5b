"""Know an automatic responder that bears none of the usual headers: the same words, again and at once."""

from email_me.model.thread import Instruction, Progress
from email_me.sessions import answers
from email_me.store import Store, gate

# A reply this soon after our mail may be a machine's.
PROMPT_SECONDS = 20
MOST_IN_A_ROW = 2
# A person may well repeat themselves to an agent that gets on with its work.
MOST_WITH_WORK_BETWEEN = 9


def is_prompt(store: Store) -> bool:
    return store.now() - store.outbox.last_sent_at() < PROMPT_SECONDS


def echoes(store: Store, record: Instruction) -> bool:
    """Counted across a session's threads."""
    if answers.is_terse(record.text):
        return False  # no responder writes "yes" or "continue", and a person may, all night
    earlier = store.inbox.before(record, MOST_WITH_WORK_BETWEEN)
    if not earlier or earlier[0].text != record.text:
        return False
    session = store.sessions.find(record.session_id or 0)
    worked = session is not None and gate.last_tool(session)[1] > earlier[0].arrived_at
    most = MOST_WITH_WORK_BETWEEN if worked else MOST_IN_A_ROW
    in_a_row = sum(each.prompt and each.text == record.text for each in (record, *earlier[:most]))
    return earlier[0].state is Progress.ECHO or in_a_row > most
