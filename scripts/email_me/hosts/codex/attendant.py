"""Subscribe to one conversation in Codex's daemon, which then asks us whatever it asks the terminal."""

import collections
import contextlib
import shlex
import threading
from collections.abc import Callable, Iterator

from email_me.hosts.codex import daemon
from email_me.model.event import Event, Hook, Outcome
from email_me.model.letter import Json
from email_me.model.reasons import Grant
from email_me.model.request import Rule
from email_me.model.session import Session
from email_me.ways.base import Attendant, Refused

QUESTION_TOOL = "request_user_input"
_COMMAND, _PATCH, _QUESTION = (
    "item/commandExecution/requestApproval",
    "item/fileChange/requestApproval",
    "item/tool/requestUserInput",
)
# Every other field is shown, so that one which a later Codex adds cannot be approved unseen.
_NOT_SHOWN = (
    "threadId", "turnId", "itemId", "approvalId", "environmentId", "startedAtMs", "kind", "cwd", "command",
    "commandActions", "availableDecisions", "proposedExecpolicyAmendment", "proposedNetworkPolicyAmendments",
    "reason",
)  # fmt: skip


@contextlib.contextmanager
def attend(session: Session) -> Iterator[Attendant]:
    with daemon.connect(session.route.home) as client:
        if session.host_id not in client.call("thread/loaded/list")["data"]:
            raise Refused("The daemon does not have it open.")  # to resume it here could loosen it
        client.call("thread/resume", threadId=session.host_id, excludeTurns=True)
        yield _Subscriber(session, client)


class _Subscriber(Attendant):
    def __init__(self, session: Session, client: daemon.Daemon) -> None:
        self._session, self._client = session, client
        self._messages: collections.deque[Json | None] = collections.deque(client.unread)
        self._asked: dict[str, Json] = {}  # by item, the daemon's request
        self._changes: dict[str, list[Json]] = {}

    def listen(self, wake: Callable[[], object]) -> None:
        def read() -> None:
            for message in self._client.messages():
                if "id" in message or message.get("method") in ("item/started", "serverRequest/resolved"):
                    self._messages.append(message)
                    wake()
            self._messages.append(None)
            wake()

        threading.Thread(target=read, daemon=True).start()

    def news(self) -> Iterator[tuple[str, Event | None]]:
        while self._messages:
            message = self._messages.popleft()
            if message is None:
                raise Refused("Codex's daemon has gone.")
            method, params = message.get("method"), message.get("params", {})
            if params.get("threadId") != self._session.host_id:
                continue
            if "id" in message:
                item = f"{params.get('itemId')} {params.get('approvalId') or ''}".strip()
                self._asked[item] = message
                yield item, self._event(method, params)
            elif method == "item/started" and params["item"]["type"] == "fileChange":
                self._changes[params["item"]["id"]] = params["item"]["changes"]
            elif method == "serverRequest/resolved":
                yield from [
                    (item, None) for item, each in self._asked.items() if each["id"] == params["requestId"]
                ]

    def answer(self, item: str, outcome: Outcome) -> None:
        asked = self._asked.pop(item)
        if asked["method"] == _QUESTION:
            chosen = (outcome.input or {}).get("answers", {})
            questions = [each for each in asked["params"]["questions"] if each["question"] in chosen]
            result: Json = {
                "answers": {each["id"]: {"answers": [chosen[each["question"]]]} for each in questions}
            }
        elif outcome.kind == "allow":
            result = {"decision": "acceptForSession" if outcome.rule.entries else "accept"}
        else:
            if outcome.kind == "deny":
                self._steer(asked["params"]["turnId"], outcome.text)
            result = {"decision": "decline" if outcome.kind == "deny" else "cancel"}
        self._client.respond(asked["id"], result)

    def _steer(self, turn: str, text: str) -> None:
        """A refusal has no place for words, so they go just before it."""
        with contextlib.suppress(daemon.Declined), daemon.connect(self._session.route.home) as client:
            words = [{"type": "text", "text": text}]
            client.call("turn/steer", threadId=self._session.host_id, expectedTurnId=turn, input=words)

    def _event(self, method: str | None, params: Json) -> Event:
        session = self._session
        event = Event(Hook.ASKED, session.host, session.host_id, params.get("cwd") or session.folder)
        more = {name: value for name, value in params.items() if name not in _NOT_SHOWN and value}
        more |= {"description": params["reason"]} if params.get("reason") else {}
        if method == _COMMAND and params.get("command"):
            command = _without_shell(params["command"])
            rule = Rule(((Grant.COMMAND.code, command),))
            return event._replace(tool="Bash", input={"command": command} | more, rule=rule)
        if method == _PATCH and (changes := self._changes.get(params["itemId"])):
            rule = Rule(tuple((Grant.FILE.code, change["path"]) for change in changes))
            patch = "\n".join(map(_as_a_diff, changes))
            return event._replace(tool="apply_patch", input={"command": patch} | more, rule=rule)
        if method == _QUESTION and not any(each.get("isSecret") for each in params["questions"]):
            return event._replace(tool=QUESTION_TOOL, input={"questions": params["questions"]})
        return event._replace(kind=Hook.ALERT)


def _without_shell(command: str) -> str:
    with contextlib.suppress(ValueError):
        shell, flag, script = shlex.split(command)
        if shell in ("/bin/bash", "/bin/zsh", "/bin/sh", "/usr/bin/bash", "/usr/bin/zsh") and flag in (
            "-lc",
            "-c",
        ):
            return script
    return command


def _as_a_diff(change: Json) -> str:
    kind, moved_to = change["kind"]["type"], change["kind"].get("move_path")
    sign = {"add": "+", "delete": "-"}.get(kind, "")
    heading = f"*** {kind.capitalize()} File: {change['path']}" + (
        f"\n*** Move to: {moved_to}" if moved_to else ""
    )
    return "\n".join([heading, *(sign + line for line in change["diff"].removesuffix("\n").split("\n"))])
