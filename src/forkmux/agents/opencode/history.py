"""OpenCode's messages, and the turns in them."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from forkmux.agents.kit import plans, reading, records
from forkmux.agents.kit.records import Record, counts, inside as inside, objects, string, whole
from forkmux.agents.opencode import errors
from forkmux.model import NamedTuple, UnknownForm
from forkmux.model.turns import REFUSED, Action, Decided, Decision, Step, Turn, Usage

_TOOLS = reading.Tools(
    run=("bash",),
    read=("read",),
    edit=("edit", "multiedit", "write"),
    targets=("command", "filePath", "description"),
)
_USER_PARTS = ("text", "file", "agent", "subtask", "compaction")
_REFUSED = (
    r"(?s)(?:Error: )?The user rejected permission to use this specific tool call"
    r"(?: with the following feedback: (.*))?"
)
_DISMISSED = "The user dismissed this question"
_APPROVED = r"The plan at (.+) has been approved"


class Message(NamedTuple):
    info: Record
    parts: list[Record]

    @property
    def from_user(self) -> bool:
        return self.info.get("role") == "user"

    def of_type(self, kind: str) -> list[Record]:
        return [part for part in self.parts if part.get("type") == kind]


def live(session: Record, messages: Iterable[Message]) -> Iterator[Message]:
    """Less what `/undo` took back, which stays in the store until the next prompt."""
    revert = inside(session, "revert")
    for message in messages:
        if revert and message.info.get("id") == revert.get("messageID"):
            ids = [part.get("id") for part in message.parts]
            if revert.get("partID") and revert["partID"] in ids:
                yield Message(message.info, message.parts[: ids.index(revert["partID"])])
            return
        yield message


def known(session: Record, messages: Iterable[Message]) -> Iterator[Message]:
    """The same messages, or an error if something was said and no prompt can be read."""
    rest, unknown = iter(messages), None
    held: list[Message] = []
    for message in rest:
        held.append(message)
        if message.from_user and any(map(_is_understood, message.parts)):
            break
        unknown = unknown or _unknown_speech(message)
    else:
        if unknown:
            raise UnknownForm(f"The conversation {session.get('id')}", unknown)
    return chain(held, rest)


def _is_understood(part: Record) -> bool:
    kind = part.get("type")
    return isinstance(part.get("text"), str) if kind == "text" else kind in _USER_PARTS


def _unknown_speech(message: Message) -> str | None:
    kind = message.info.get("role") or message.info.get("type")
    if "role" not in message.info and kind in ("user", "assistant"):
        return "the messages of OpenCode 2"
    # A prompt's parts are stored a moment after its message.
    if message.from_user and not message.parts:
        said = {key: value for key, value in message.info.items() if key != "role"}
        if not records.holds_speech(records.line(said)):
            return None
    elif not records.holds_speech(records.line({"": [message.info, *message.parts]})):
        return None
    return records.unknown_kind("OpenCode", kind)


def with_prompts(messages: Iterable[Message]) -> Iterator[tuple[Message, str | None]]:
    """Each message, with its prompt if it begins a turn."""
    last, overflowed = None, False
    for message in messages:
        prompt = _prompt(message) if message.from_user else None
        if prompt is not None:
            # After a compaction that an overflow forced, OpenCode repeats the prompt.
            last, prompt = prompt, None if overflowed and prompt == last else prompt
        if message.from_user:
            overflowed = any(part.get("overflow") for part in message.of_type("compaction"))
        yield message, prompt


def turns(session: Record, messages: Iterable[Message]) -> list[Turn]:
    found: list[reading.OpenTurn] = []
    drafts, busy_until = _Plans(), 0.0
    for message, prompt in with_prompts(live(session, known(session, messages))):
        created = _seconds(message, "created")
        if prompt is not None:
            found.append(reading.OpenTurn(prompt, message.info.get("id"), created))
            found[-1].mid_turn = 0 < (created or 0) < busy_until
            found[-1].event_id = string(message.info.get("id")) or None
        elif found and message.from_user:
            found[-1].steps += [s for part in message.parts for s in drafts.approval(part, created)]
        # A compaction's summary answers nobody.
        elif found and "role" in message.info and not message.info.get("summary"):
            drafts.root = str(inside(message.info, "path").get("root", drafts.root))
            for part in message.of_type("tool"):
                drafts.follow(part)
            busy_until = _seconds(message, "completed") or 0
            _read_answer(found[-1], message)
    return reading.finished(found)


def _prompt(message: Message) -> str | None:
    typed = [_text(part) for part in message.of_type("text")]
    handed = [string(part.get("prompt")) for part in message.of_type("subtask")]
    attached = [f"[{part.get('filename') or 'file'}]" for part in message.of_type("file")]
    return whole("\n\n".join(filter(None, typed + handed)) or " ".join(attached)) or None


def _text(part: Record) -> str:
    text = part.get("text")
    injected = part.get("synthetic") or part.get("ignored")
    return text if isinstance(text, str) and not injected else ""


def _seconds(message: Message, moment: str) -> float | None:
    return records.epoch(inside(message.info, "time").get(moment), 1000)


def _steps(part: Record) -> Iterator[Step]:
    if part.get("type") == "text" and _text(part).strip():
        yield whole(_text(part))
    if part.get("type") != "tool" or not (actions := _actions(part)):
        return
    decided = _decisions(part, actions[0])
    is_refused = any(decision.kind is not Decided.ANSWER for decision in decided)
    yield from (action._replace(failure=REFUSED) if is_refused else action for action in actions)
    yield from decided


def _actions(part: Record) -> list[Action]:
    tool, state = part.get("tool"), inside(part, "state")
    given, failure = inside(state, "input"), _failure(state)
    if tool == "todowrite":
        return []
    if tool == "task":  # its `command` is only the slash command that started it
        given = {key: value for key, value in given.items() if key != "command"}
    edits = reading.patches(tool, string(given.get("patchText")), failure)
    return edits or [_TOOLS.action(tool, given, failure)]


def _failure(state: Record) -> str | None:
    code = inside(state, "metadata").get("exit")
    if state.get("status") == "error":
        return reading.end_of(str(state.get("error") or "failed"))
    if code in (None, 0, "0"):
        return None
    return reading.end_of(f"{str(state.get('output', '')).rstrip()}\nexit code {code}")


def usage_of(info: Record) -> Usage:
    used, model = inside(info, "tokens"), string(info.get("modelID")) or None
    sent, output, reasoning = counts(used, "input", "output", "reasoning")
    return Usage(model, sent, output + reasoning, *counts(inside(used, "cache"), "read", "write"))


def _read_answer(turn: reading.OpenTurn, message: Message) -> None:
    turn.steps += [step for part in message.parts for step in _steps(part)]
    turn.ended = _seconds(message, "completed") or _seconds(message, "created")
    turn.error = errors.read(inside(message.info, "error"), turn.ended)
    usage = usage_of(message.info)
    turn.spend(usage)
    for part in message.of_type("tool"):
        state = inside(part, "state")
        if part.get("tool") == "todowrite" and state.get("status") == "completed":
            items = inside(state, "input").get("todos")
            turn.todos = reading.todos(items, "content", ("completed", "cancelled"))


def _decisions(part: Record, action: Action) -> list[Decision]:
    state = inside(part, "state")
    error = whole(str(state.get("error")))
    if refused := re.match(_REFUSED, error):
        return [action.refusal(refused[1] or "")]
    if action.tool == "plan_exit" and _DISMISSED in error:
        return [Decision(Decided.PLAN_REFUSAL)]
    answers = inside(state, "metadata").get("answers")
    if action.tool != "question" or not isinstance(answers, list):
        return []
    questions = objects(inside(state, "input").get("questions"))
    pairs = zip((asked.get("question") for asked in questions), answers, strict=False)
    chosen = ((asked, ", ".join(map(str, said))) for asked, said in pairs if isinstance(said, list))
    return reading.answers(chosen)


class _Plans:
    """Follows the plan files that the agent writes, as an approval only names one."""

    def __init__(self) -> None:
        self._drafts: dict[str, str] = {}
        self.root = ""  # of the repository, to which an approval's path is relative

    def follow(self, part: Record) -> None:
        state = inside(part, "state")
        given = inside(state, "input")
        path = str(given.get("filePath"))
        if "plans/" not in path or state.get("status") != "completed":
            return
        path = os.path.normpath(os.path.join(self.root, path))
        if part.get("tool") == "write":
            self._drafts[path] = whole(str(given.get("content")))
        elif part.get("tool") == "edit" and path in self._drafts:
            old, new = (whole(str(given.get(key))) for key in ("oldString", "newString"))
            count = -1 if given.get("replaceAll") else 1
            self._drafts[path] = self._drafts[path].replace(old, new, count)

    def approval(self, part: Record, moment: float | None) -> list[Decision]:
        """For a part of a message in the user's role."""
        named = re.match(_APPROVED, str(part.get("text"))) if part.get("synthetic") else None
        if not named:
            return []
        path = whole(os.path.normpath(os.path.join(self.root, named[1])))
        return [Decision(Decided.APPROVAL, words=plans.approved(path, moment, self._drafts))]
