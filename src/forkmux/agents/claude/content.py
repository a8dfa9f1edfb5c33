"""What a single record of a transcript means: the user's words or decision, a call, a to-do."""

import re
from collections.abc import Mapping

from forkmux.agents.claude import words
from forkmux.agents.kit import reading, records
from forkmux.agents.kit.records import Record, inside, string
from forkmux.model import NamedTuple
from forkmux.model.turns import Action, Decided, Decision, ErrorKind, Todo, TurnError

# The later names are those of older releases.
TOOLS = reading.Tools(
    run=("Bash", "PowerShell"),
    read=("Read", "NotebookRead", "ReadNotebook", "View"),
    edit=("Edit", "MultiEdit", "Write", "NotebookEdit", "NotebookEditCell", "Replace"),
    targets=("command", "file_path", "notebook_path", "pattern", "url", "query", "description"),
)
# What Claude Code writes in the user's name. A built-in command starts with <command-name>, and
# one that goes to the model with <command-message>.
_NOT_A_PROMPT = (
    *("<local-command-", "<command-name>", "<bash-input>", "<bash-stdout>", "<bash-stderr>"),
    *("<task-notification>", "[Request interrupted by user", "<teammate-message"),
    # Older releases mark none of these as their own.
    *("<bash-notification>", "<agent-notification>", "<background-task-", "<user-memory-input>"),
    *("Stop hook feedback:", "Operation stopped by hook", "Caveat: The messages below were"),
)
_INJECTED = r"(?s)<(system-reminder|ide_\w+|[a-z-]+-hook)>.*?(?:</\1>|(?P<unclosed>\Z))"
_SUMMARY = "This session is being continued from a previous conversation that ran out of context"
_COMMAND_PART = r"(?s)<command-(?:name|args)>(.*?)(?:</command-|\Z)"
_HUMAN = "human"
_PLAN_TOOLS = ("ExitPlanMode", "exit_plan_mode")
ASKING_TOOLS = ("AskUserQuestion", *_PLAN_TOOLS)
_REFUSED = (
    r"The user doesn't want to proceed with this tool use"
    r"|The agent proposed a plan that was rejected by the user"
    r"|Permission for this tool use was denied.*[Tt]he user (?:said|declined)"
)
_STOPPED = "this call was stopped while running"
_REASON = r"(?s)[Tt]he user said:\s*(.*?)(?:\n\nNote: The user's next message.*)?\Z"
# Claude Code words this "reason" itself, when the user would rather talk than choose.
_NO_REASON = ("The user wants to clarify", "The user has indicated")
_GOAL = r"(?s)<command-name>/goal</command-name>(?>.*?<command-args>)(.+)</command-args>"
_ENDS_A_GOAL = ("clear", "stop", "off", "reset", "none", "cancel")
# On a token, Claude Code keeps nothing of a plan's limit but these words of the API's.
_ACCOUNT_LIMIT = "would exceed your account's rate limit"
_ONLY_THROTTLED = "not your usage limit"


def text_of(content: list[Record]) -> str:
    texts = (block.get("text") for block in content if block.get("type") == "text")
    return records.whole("\n".join(text for text in texts if isinstance(text, str)))


def error_in(record: Record) -> TurnError | None:
    """For a record in the model's role."""
    if not record.get("isApiErrorMessage"):
        return None
    text, kind = text_of(words.blocks(record)), record.get("error")
    if kind == "authentication_failed":  # which has no status if no request was sent
        return TurnError(ErrorKind.AUTH, text)
    is_spent = (
        kind == "billing_error"
        or record.get("apiError") == "usage_limit_reached"
        or (_ACCOUNT_LIMIT in text and _ONLY_THROTTLED not in text)
    )
    ends = records.epoch(
        inside(inside(record, "apiErrorParams"), "rate_limit_info").get("resetsAt")
    )
    return reading.api_error(text, record.get("apiErrorStatus"), is_spent=is_spent, resets=ends)


def is_mid_turn(record: Record) -> bool:
    """Whether it was typed during a turn, and given to the model between two tool calls."""
    return inside(record, "attachment").get("type") == "queued_command"


def is_summary(record: Record) -> bool:
    if record.get("isCompactSummary"):
        return True
    is_unmarked = record.get("type") == "user" and "origin" not in record
    return is_unmarked and text_of(words.blocks(record)).startswith(_SUMMARY)


def prompt_in(record: Record) -> str | None:
    """The user's own words, if this record starts a turn."""
    if is_mid_turn(record):
        queued = record["attachment"]
        record = queued | {"type": "user", "message": {"content": queued.get("prompt")}}
    origin = inside(record, "origin").get("kind")
    if record.get("type") != "user" or record.get("isMeta") or origin not in (None, _HUMAN):
        return None
    if record.get("promptSource") == "system" or record.get("commandMode", "prompt") != "prompt":
        return None
    content = words.blocks(record)
    if any(block.get("type") == "tool_result" for block in content):
        return None
    text = users_own(content, is_typed=origin == _HUMAN)
    if text.startswith("<command-message>"):
        return " ".join(re.findall(_COMMAND_PART, text)).strip()
    has_image = any(block.get("type") == "image" for block in content)
    return words.as_written(text) or ("[image]" if has_image else None)


def users_own(content: list[Record], *, is_typed: bool = False) -> str:
    """The text of blocks in the user's role, less what Claude Code put there."""
    texts = [_without_injected(text_of([block]), is_typed) for block in content]
    own = (text for text in texts if is_typed or not text.startswith(_NOT_A_PROMPT))
    return "\n".join(filter(None, own))


def _without_injected(text: str, is_typed: bool) -> str:
    """Older releases join a reminder and a prompt in one text. The user may quote one, too."""
    if "<" not in text:
        return text
    rest = re.sub(_INJECTED, lambda found: "" if found["unclosed"] is None else found[0], text)
    return text if rest == text or (is_typed and rest.strip()) else rest.strip()


class Tasks(NamedTuple):
    """The to-do list. TodoWrite replaces it, and the Task tools change it by number."""

    by_number: Mapping[str, Todo] = {}
    made: int = 0

    def todos(self) -> tuple[Todo, ...]:
        return tuple(self.by_number.values())

    def after(self, call: Record) -> "Tasks":
        tool, given = call.get("name"), inside(call, "input")
        if tool == "TodoWrite" and isinstance(items := given.get("todos"), list):
            todos = reading.todos(items, "content")
            return Tasks({f"todo {place}": todo for place, todo in enumerate(todos)}, self.made)
        if tool == "TaskCreate":
            new = {str(self.made + 1): _todo(given.get("subject"), given)}
            return Tasks({**self.by_number, **new}, self.made + 1)
        if tool == "TaskUpdate" and (number := str(given.get("taskId"))) in self.by_number:
            old, changed = self.by_number[number], dict(self.by_number)
            status = {"status": "completed" if old.done else "pending"} | given
            changed[number] = _todo(given.get("subject", old.text), status)
            if status["status"] == "deleted":
                del changed[number]
            return Tasks(changed, self.made)
        return self


def _todo(text: object, item: Record) -> Todo:
    return Todo(string(text), item.get("status") == "completed")


def refusal_in(record: Record, output: str, call: Action) -> Decision | None:
    """For a result that is an error."""
    if not re.match(_REFUSED, output) or _STOPPED in output:
        return None
    said = re.search(_REASON, output)
    reason = _string(record.get("userFeedback")) or (said[1] if said else "")
    if reason.startswith(_NO_REASON):
        reason = ""
    if call.tool in _PLAN_TOOLS:
        return Decision(Decided.PLAN_REFUSAL, words=reason)
    return call.refusal(reason)


def decisions_in(record: Record, output: str, call: Record) -> list[Decision]:
    """For the good result of a call of one of the ASKING_TOOLS."""
    result = inside(record, "toolUseResult")
    if call.get("name") in _PLAN_TOOLS:
        if not output.startswith("User has approved"):
            return []
        quoted = re.search(r"(?s)## Approved Plan[^\n]*\n(.*)", output)
        plan = _string(result.get("plan")) or (quoted and quoted[1])
        plan = plan or _string(inside(call, "input").get("plan"))
        return [Decision(Decided.APPROVAL, words=plan)] if plan else []
    answers = inside(result, "answers") or _answers_in(output)
    notes = inside(result, "annotations")
    return [
        Decision(Decided.ANSWER, records.whole(question), _answer(answer, inside(notes, question)))
        for question, answer in answers.items()
    ]


def _answers_in(output: str) -> Record:
    """A quote that is never closed takes the rest, or each would cost a search to the end."""
    pairs = re.findall(r'(?s)"(.*?)(?:"="(.*?)(?:("[,.] )|\Z)|\Z)', output)
    return {question: answer for question, answer, closing in pairs if closing}


def remarks_in(record: Record) -> list[Decision]:
    """What the user added on approving a call or a plan."""
    source = inside(record, "permissionDecision").get("source", "user")
    said = users_own(words.blocks(record)) if str(source).startswith("user") else ""
    return [Decision(Decided.REMARK, words=said)] if said and said != "Tool loaded." else []


def goal_in(record: Record) -> list[Decision]:
    found = re.match(_GOAL, text_of(words.blocks(record)))
    if not found or found[1].strip().lower() in _ENDS_A_GOAL:
        return []
    return [Decision(Decided.GOAL, words=found[1])]


def carried_plan(record: Record) -> list[Decision]:
    """The plan that begins a new conversation, when it is approved with "clear context"."""
    if not (plan := _string(record.get("planContent"))):
        return []
    said = {Decided.APPROVAL: plan, Decided.REMARK: _string(record.get("planFeedback"))}
    return [Decision(kind, words=text) for kind, text in said.items() if text]


def _answer(chosen: object, annotation: Record) -> str:
    said = ", ".join(map(_string, chosen)) if isinstance(chosen, list) else _string(chosen)
    return "\n".join(filter(None, [said, _string(annotation.get("notes"))]))


def _string(value: object) -> str:
    return records.whole(value) if isinstance(value, str) else ""
