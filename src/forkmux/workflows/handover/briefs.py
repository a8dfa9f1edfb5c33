"""Writing a brief: for free, or with one call of an agent."""

from collections.abc import Sequence

from forkmux.agents import Ability
from forkmux.core import App, budget
from forkmux.model import ForkmuxError, NamedTuple, counted, one_line, printable, secrets
from forkmux.model.handover import brief, digest
from forkmux.model.turns import Turn

_TIMEOUT = 180  # seconds for the summarizer


class Brief(NamedTuple):
    text: str
    secrets: int
    summarizer: str | None = None  # the agent that wrote it, if one did


def write(
    app: App, turns: Sequence[Turn], *, source: str, cwd: str, summarize: str | None, mask: bool
) -> Brief:
    """`source` names the agent whose turns these are. A summarizer never sees a secret."""
    heading = brief.heading(turns, source, cwd)
    safe = secrets.mask_turns(turns) if mask or summarize else None
    if safe and summarize and turns:
        try:
            parts = [_summary(app, safe.turns, summarize), brief.decided(safe.turns)]
            text = printable("\n".join(parts)).rstrip() + "\n"
            return Brief(heading + text, safe.secrets, summarize)
        except ForkmuxError as error:
            why = " ".join(filter(None, [error.cause, one_line(error.detail, 200)]))
            app.warn(f"{summarize} wrote no brief, so this is the free one. {why}")
    turns, masked = safe if safe and mask else (turns, 0)
    return Brief(heading + brief.extracted(turns, cwd), masked)


def _summary(app: App, turns: Sequence[Turn], summarizer: str) -> str:
    agent = app.agents.get(summarizer, app.environ)
    agent.require_installed()
    agent.require(Ability.ASK_ONCE)
    app.progress(f"Asking {summarizer} for a brief of {counted(len(turns), 'turn')}…")
    material = digest.within(turns, budget.for_one_call(app, agent).size)
    prompt = f"{brief.INSTRUCTIONS}\n\n<digest>\n{material}</digest>"
    if not (answer := agent.asker.ask_once(prompt, _TIMEOUT).strip()):
        raise ForkmuxError("Its answer was empty.", "Try again.")
    return answer + "\n"
