"""One message of a transcript, reduced to what a turn needs."""

import re
from collections.abc import Mapping

from forkmux.agents.gemini import words
from forkmux.agents.kit import plans, reading, records
from forkmux.agents.kit.records import Record, counts, inside, objects, string
from forkmux.model import NamedTuple
from forkmux.model.turns import REFUSED, Action, ActionKind, Decided, Decision, Todo, Usage

_TOOLS = reading.Tools(
    run=("run_shell_command",),
    read=("read_file",),
    edit=("write_file", "replace"),
    targets=("command", "file_path", "absolute_path", "pattern", "query", "dir_path", "prompt"),
)
# What Gemini CLI says in the user's name, or in the model's.
_INJECTED = (
    "<session_context>",
    "<hook_context>",
    words.NOTE,
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "User has manually exited Plan Mode.",
    "System: Potential loop detected.",
    "[System: You ",
    "System: Please continue.",
    "Background execution update:\n<background_output>",
    "This is the Gemini CLI. We are setting up the context for our chat.",
    words.INTERRUPTED,
)
_ATTACHMENTS = "\n--- Content from referenced files ---"
_EXITED = r"\nExit Code: -?[1-9]\d*(\n.*){0,2}\Z"
_TOKENS = ("input", "cached", "tool", "output", "thoughts")
_SHELL_MODE = r"(?s)I ran the following shell command:\n```sh\n(.*?)\n```\n\nThis produced"
_ASKING_TOOLS = ("ask_user", "exit_plan_mode")
_DENIED = r"\[Operation Cancelled\] Reason: User (?:denied|did not allow)"
_APPROVED = r"(?s)Plan approved\..*?stored at: ([^\n]+)"
_REJECTED = r"(?s)Plan rejected\. (?:User feedback: (.*)\n\nThe plan is stored at|No feedback)"
_STEERING = r"(?s)User steering update:\n<user_input>\n(.*)\n</user_input>"


class Message(NamedTuple):
    offset: int  # of the line that first held it
    prompt: str | None = None
    text: str = ""  # the model's
    actions: tuple[Action | Decision, ...] = ()
    id: object = None
    time: float | None = None
    usage: Usage = Usage()
    todos: tuple[Todo, ...] | None = None
    role: str = ""
    typed: str | None = None  # what the user typed, where the model was sent something else

    def with_content(self, content: object) -> "Message":
        texts = _texts(content)
        if self.role == "gemini":
            return self._replace(text="".join(texts).strip())
        if self.role != "user":
            return self
        text = "".join(texts).partition(_ATTACHMENTS)[0]
        if command := re.match(_SHELL_MODE, text):
            return self._replace(actions=(Action(ActionKind.RUN, "shell mode", command[1]),))
        if hints := [hint for part in texts for hint in _steering(part)]:
            return self._replace(actions=tuple(hints))
        if any("functionResponse" in part for part in objects(content)):
            return self
        return self._replace(prompt=words.unguarded(text)) if text else Message(self.offset)


def read(record: Record, offset: int, drafts: dict[str, str]) -> Message:
    """`drafts` is kept up to date with the Markdown files that the agent writes, such as plans."""
    content = record.get("content")
    calls = objects(record.get("toolCalls")) or _calls_in(content)
    lists = [_todos(call) for call in calls if call.get("name") == "write_todos"]
    shown = record.get("displayContent")
    return Message(
        offset,
        actions=tuple(step for call in calls for step in _steps(call, drafts)),
        id=record.get("id"),
        time=records.seconds(record.get("timestamp")),
        usage=usage_of(record),
        todos=lists[-1] if lists else None,
        role=str(record.get("type")),
        typed=("".join(_texts(shown)) or None) if shown else None,
    ).with_content(content)


def _calls_in(content: object) -> list[Record]:
    parts = objects(content)
    return parts and objects([part.get("functionCall") for part in parts])


def usage_of(record: Record) -> Usage:
    """`input` holds `cached` and not `tool`, the results of Google's own tools."""
    sent, cached, tool, output, thoughts = counts(inside(record, "tokens"), *_TOKENS)
    model = string(record.get("model")) or None
    return Usage(model, max(sent - cached, 0) + tool, output + thoughts, cached)


def _parts(content: object) -> list[Record]:
    """Content is a string, a part or a list of either."""
    parts = content if isinstance(content, list) else [content]
    return [p if isinstance(p, dict) else {"text": p} if isinstance(p, str) else {} for p in parts]


def _texts(content: object) -> list[str]:
    if isinstance(content, str):
        return [] if content.startswith(_INJECTED) else [records.whole(content)]
    texts = [part.get("text") for part in _parts(content) if not part.get("thought")]
    return [records.whole(t) for t in texts if isinstance(t, str) and not t.startswith(_INJECTED)]


def is_understood(record: Record) -> bool:
    """Whether a message has an id, and content in a form that we know."""
    known = {"text", "functionResponse", "inlineData", "fileData"}
    readable = (known & part.keys() for part in _parts(record.get("content")))
    return isinstance(record.get("id"), str) and all(readable)


def is_refusal(message: Message) -> bool:
    kinds = (step.kind for step in message.actions if isinstance(step, Decision))
    return any(kind in (Decided.REFUSAL, Decided.PLAN_REFUSAL) for kind in kinds)


def may_hold_decision(step: Action | Decision) -> bool:
    """Whether the good result of this call has to be read."""
    if isinstance(step, Decision) or step.tool in _ASKING_TOOLS:
        return True
    return step.kind is ActionKind.EDIT and step.target.endswith(".md")


def _steps(call: Record, drafts: dict[str, str]) -> list[Action | Decision]:
    results = objects(call.get("result"))
    responses = [inside(inside(part, "functionResponse"), "response") for part in results]
    action = _TOOLS.action(call.get("name"), inside(call, "args"), _failure(call, responses))
    shown = inside(call, "resultDisplay")
    if action.failure is None and str(shown.get("filePath")).endswith(".md"):
        drafts[str(shown["filePath"])] = string(shown.get("newContent"))
    decided = _decisions(call, action, next(iter(responses), {}), drafts)
    if decided and action.failure is not None:
        action = action._replace(failure=REFUSED)
    return [action, *decided]


def _failure(call: Record, responses: list[Record]) -> str | None:
    for response in responses:
        output = str(response.get("error") or response.get("output"))[-2 * reading.FAILURE_LIMIT :]
        output = re.sub(r"</?untrusted_context>|\nProcess Group PGID: \d+", "", output).strip()
        # A command that exits with an error still has the status "success".
        if response.get("error") or (call.get("name") in _TOOLS.run and re.search(_EXITED, output)):
            return reading.end_of(output.removeprefix("Output: "))
    return call["status"] if call.get("status") in ("error", "cancelled") else None


def _todos(call: Record) -> tuple[Todo, ...]:
    items = objects(inside(call, "args").get("todos"))
    return reading.todos([i for i in items if i.get("status") != "cancelled"], "description")


def _decisions(
    call: Record, action: Action, response: Record, drafts: Mapping[str, str]
) -> list[Decision]:
    if re.match(_DENIED, str(response.get("error"))):
        is_plan = action.tool == "exit_plan_mode"
        return [Decision(Decided.PLAN_REFUSAL) if is_plan else action.refusal()]
    if action.tool not in _ASKING_TOOLS:
        return []
    output = records.whole(str(response.get("output")))
    if approved := re.match(_APPROVED, output):
        plan = plans.approved(approved[1], records.seconds(call.get("timestamp")), drafts)
        return [Decision(Decided.APPROVAL, words=plan)]
    if rejected := re.match(_REJECTED, output):
        return [Decision(Decided.PLAN_REFUSAL, words=rejected[1] or "")]
    answers = inside(records.parse(output.encode()), "answers")  # by the question's place
    questions = objects(inside(call, "args").get("questions"))
    pairs = ((asked.get("question"), answers.get(str(n))) for n, asked in enumerate(questions))
    return reading.answers(pairs)


def _steering(text: str) -> list[Decision]:
    """What the user typed during a call, with `experimental.modelSteering` on."""
    found = re.match(_STEERING, text)
    return [Decision(Decided.REMARK, words=found[1])] if found else []
