"""The user's decisions, which Claude Code records among the results of calls."""

import re

from forkmux.agents.claude.content import blocks, text_of, users_own
from forkmux.agents.kit import records
from forkmux.agents.kit.records import Record, inside
from forkmux.model.turns import Action, Decided, Decision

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
_GOAL = r"(?s)<command-name>/goal</command-name>.*<command-args>(.+)</command-args>"
_ENDS_A_GOAL = ("clear", "stop", "off", "reset", "none", "cancel")


def refusal(record: Record, output: str, call: Action) -> Decision | None:
    """For a result that is an error."""
    if not re.match(_REFUSED, output) or _STOPPED in output:
        return None
    said = re.search(_REASON, output)
    reason = _text(record.get("userFeedback")) or (said[1] if said else "")
    if reason.startswith(_NO_REASON):
        reason = ""
    if call.tool in _PLAN_TOOLS:
        return Decision(Decided.PLAN_REFUSAL, words=reason)
    return call.refusal(reason)


def in_result(record: Record, output: str, call: Record) -> list[Decision]:
    """For the good result of a call of one of the ASKING_TOOLS."""
    result = inside(record, "toolUseResult")
    if call.get("name") in _PLAN_TOOLS:
        if not output.startswith("User has approved"):
            return []
        quoted = re.search(r"(?s)## Approved Plan[^\n]*\n(.*)", output)
        plan = _text(result.get("plan")) or (quoted and quoted[1])
        plan = plan or _text(inside(call, "input").get("plan"))
        return [Decision(Decided.APPROVAL, words=plan)] if plan else []
    answers = inside(result, "answers") or dict(re.findall(r'(?s)"(.*?)"="(.*?)"[,.] ', output))
    notes = inside(result, "annotations")
    return [
        Decision(Decided.ANSWER, records.whole(question), _answer(answer, inside(notes, question)))
        for question, answer in answers.items()
    ]


def beside_results(record: Record) -> list[Decision]:
    """What the user added on approving a call or a plan."""
    source = inside(record, "permissionDecision").get("source", "user")
    words = users_own(blocks(record)) if str(source).startswith("user") else ""
    return [Decision(Decided.REMARK, words=words)] if words and words != "Tool loaded." else []


def goal(record: Record) -> list[Decision]:
    found = re.match(_GOAL, text_of(blocks(record)))
    if not found or found[1].strip().lower() in _ENDS_A_GOAL:
        return []
    return [Decision(Decided.GOAL, words=found[1])]


def carried_over(record: Record) -> list[Decision]:
    """The plan that begins a new conversation, when it is approved with "clear context"."""
    plan, feedback = _text(record.get("planContent")), _text(record.get("planFeedback"))
    decided = [Decision(Decided.APPROVAL, words=plan), Decision(Decided.REMARK, words=feedback)]
    return [decision for decision in decided if plan and decision.words]


def _answer(chosen: object, annotation: Record) -> str:
    words = ", ".join(map(_text, chosen)) if isinstance(chosen, list) else _text(chosen)
    return "\n".join(filter(None, [words, _text(annotation.get("notes"))]))


def _text(value: object) -> str:
    return records.whole(value) if isinstance(value, str) else ""
