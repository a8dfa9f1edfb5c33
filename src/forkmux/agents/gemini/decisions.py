"""The user's decisions, which Gemini CLI records in the results of calls."""

import re
from collections.abc import Mapping

from forkmux.agents.kit import plans, records, tool_calls
from forkmux.agents.kit.records import Record, inside, objects
from forkmux.model.turns import Action, Decided, Decision

ASKING_TOOLS = ("ask_user", "exit_plan_mode")
_DENIED = r"\[Operation Cancelled\] Reason: User (?:denied|did not allow)"
_APPROVED = r"(?s)Plan approved\..*?stored at: ([^\n]+)"
_REJECTED = r"(?s)Plan rejected\. (?:User feedback: (.*)\n\nThe plan is stored at|No feedback)"
_STEERING = r"(?s)User steering update:\n<user_input>\n(.*)\n</user_input>"


def of_call(
    call: Record, action: Action, response: Record, drafts: Mapping[str, str]
) -> list[Decision]:
    if re.match(_DENIED, str(response.get("error"))):
        is_plan = action.tool == "exit_plan_mode"
        return [Decision(Decided.PLAN_REFUSAL) if is_plan else action.refusal()]
    if action.tool not in ASKING_TOOLS:
        return []
    output = records.whole(str(response.get("output")))
    if approved := re.match(_APPROVED, output):
        plan = plans.approved(approved[1], records.seconds(call.get("timestamp")), drafts)
        return [Decision(Decided.APPROVAL, words=plan)]
    if rejected := re.match(_REJECTED, output):
        return [Decision(Decided.PLAN_REFUSAL, words=rejected[1] or "")]
    answers = inside(records.parse(output.encode()), "answers")  # by the question's place
    questions = objects(inside(call, "args").get("questions"))
    return tool_calls.answers(
        (asked.get("question"), answers.get(str(place))) for place, asked in enumerate(questions)
    )


def steering(text: str) -> list[Decision]:
    """What the user typed during a call, with `experimental.modelSteering` on."""
    found = re.match(_STEERING, text)
    return [Decision(Decided.REMARK, words=found[1])] if found else []
