"""The user's decisions, which OpenCode records in the states of calls."""

import os
import re

from forkmux.agents.kit import plans, tool_calls
from forkmux.agents.kit.records import Record, inside, objects, whole
from forkmux.model.turns import Action, Decided, Decision

_REFUSED = (
    r"(?s)(?:Error: )?The user rejected permission to use this specific tool call"
    r"(?: with the following feedback: (.*))?"
)
_DISMISSED = "The user dismissed this question"
_APPROVED = r"The plan at (.+) has been approved"


def of_call(part: Record, action: Action) -> list[Decision]:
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
    return tool_calls.answers(
        (asked.get("question"), ", ".join(map(str, said)))
        for asked, said in zip(questions, answers, strict=False)
        if isinstance(said, list)
    )


class Plans:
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
