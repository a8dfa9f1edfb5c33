"""The user's decisions, which Kimi Code records in the results of calls."""

import re

from forkmux.agents.kit import records, tool_calls
from forkmux.agents.kit.records import inside
from forkmux.model.turns import Action, Decided, Decision

ASKING_TOOLS = ("AskUserQuestion", "ExitPlanMode")
_REFUSED = r'(?s)Tool "[^"]*" was not run because the user rejected[^.]*\.(?: Reason: (.*))?'
_APPROVED = r"(?s)(.*?)## Approved Plan:\n(.*)"
_REJECTED = (
    r"(?s)User rejected the plan\. Feedback:\s*(.*)|Plan rejected by user|User requested rev"
)


def of_result(action: Action, output: str) -> list[Decision]:
    if refused := re.match(_REFUSED, output):
        return [action.refusal(refused[1] or "")]
    if action.tool == "AskUserQuestion":
        return tool_calls.answers(inside(records.parse(output.encode()), "answers").items())
    if action.tool != "ExitPlanMode":
        return []
    if rejected := re.match(_REJECTED, output):
        return [Decision(Decided.PLAN_REFUSAL, words=rejected[1] or "")]
    if not (approved := re.match(_APPROVED, output)):
        return []
    chosen = re.findall(r"Selected approach: (.+)", approved[1])
    choices = [Decision(Decided.ANSWER, "Which approach of the plan?", label) for label in chosen]
    return [Decision(Decided.APPROVAL, words=approved[2]), *choices]
