"""One model's opinion of a race, given without knowing who wrote what."""

import random
import re
from collections.abc import Sequence

from forkmux.agents import Ability, Agent
from forkmux.core import App, budget
from forkmux.core.worktrees.changes import Work
from forkmux.model import ForkmuxError, NamedTuple, clipped, prompts
from forkmux.model.secrets import mask
from forkmux.workflows.race.compare import EntrantResult

_TIMEOUT = 300  # seconds


class Opinion(NamedTuple):
    agent: str
    text: str
    labels: dict[str, str]  # what the judge knew each entrant as, by its name


def usable(app: App, name: str) -> Agent:
    agent = app.agents.get(name, app.environ)
    agent.require_installed()
    agent.require(Ability.ASK_ONCE, "Name another judge.")
    return agent


def ask(app: App, agent: Agent, results: Sequence[EntrantResult]) -> Opinion:
    works = [result.work for result in results if result.work]
    if not any(work.files for work in works):
        raise ForkmuxError("No entrant has changed a file yet.", "There is nothing to judge.")
    random.shuffle(works)  # the order given would say who is who, and judges favour the first
    entrants = (work.checkouts.conversation.name for work in works)
    labels = {name: f"Attempt {number}" for number, name in enumerate(entrants, 1)}
    room = budget.for_one_call(app, agent).size // (len(works) + 1)
    task = clipped(works[0].checkouts.conversation.question or "", room)
    attempts = (
        f"<diff of={label!r}>\n{clipped(_anonymous(work.patch(), works), room)}\n</diff>"
        for work, label in zip(works, labels.values(), strict=True)
    )
    prompt = "\n\n".join([f"<task>\n{task}\n</task>", *attempts, prompts.JUDGE])
    app.progress(f"Asking {agent.name} for its opinion…")
    readable = prompt.encode(errors="replace").decode()
    return Opinion(agent.name, agent.asker.ask_once(mask(readable).text, _TIMEOUT).strip(), labels)


def _anonymous(patch: str, works: Sequence[Work]) -> str:
    """An entrant may have written its own folder, branch or name into a file."""
    places = (work.checkouts for work in works)
    names = ((c.fork.top.name, c.worktree.branch, c.conversation.name) for c in places)
    telling = [word for three in names for word in three]
    longest_first = sorted(telling, key=len, reverse=True)
    return re.sub("|".join(map(re.escape, longest_first)), "[hidden]", patch)
