"""How much of its parent's history another agent can be sent."""

import re
from collections.abc import Sequence

from forkmux.agents import Agent
from forkmux.core import App
from forkmux.model import NamedTuple, clipped
from forkmux.model.conversation import Settings
from forkmux.model.handover import history
from forkmux.model.turns import Turn

# Half of the window is left for the agent's own instructions and tools, and for the work.
_SHARE_OF_WINDOW = 0.5
_CHARACTERS_PER_TOKEN = 3  # code has fewer than prose
# Asking an agent for its window can take seconds, and this much fits in any.
_FITS_ANYWHERE = 6000


class Budget(NamedTuple):
    size: int  # as `weight` counts
    origin: str  # what sets it, for the user


def weight(text: str) -> int:
    """Its length in English characters that would take about as many tokens.

    A letter of Greek or Cyrillic counts as two, and a character of Chinese or Hindi as four.
    """
    if text.isascii():
        return len(text)
    return len(text.encode(errors="replace")) + len(re.findall(r"[^\x00-\u07ff]", text))


def for_text(app: App, target: Agent, settings: Settings, cwd: str, size: int) -> Budget:
    """The budget that holds for a text of this weight."""
    budget = Budget(app.config.history_budget, "`history_budget`")
    provider = app.config.providers.get(target.name)
    if provider and provider.history_budget is not None:
        budget = Budget(provider.history_budget, f"the `history_budget` of {target.name}")
    if size <= _FITS_ANYWHERE or not (window := target.backend.context_window(settings, cwd)):
        return budget
    room = int(window * _SHARE_OF_WINDOW * _CHARACTERS_PER_TOKEN)
    origin = f"what fits {target.name}'s context window of {window:,} tokens"
    return Budget(room, origin) if room < budget.size else budget


def for_one_call(app: App, target: Agent) -> Budget:
    """For a summarizer or a judge, which runs as its own config has it."""
    return for_text(app, target, Settings(), app.call.cwd, app.config.history_budget)


def fitted_history(turns: Sequence[Turn], budget: Budget) -> history.Portable:
    characters = budget.size
    while True:
        portable = history.portable(turns, characters, mask=True)
        text = "".join(turn.prompt + turn.answer for turn in portable.turns)
        # The least that can be sent is a digest of everything.
        if weight(text) <= budget.size or len(text) > characters or not characters:
            return portable
        characters = _scaled(text, budget)


def fitted_brief(brief: str, budget: Budget) -> str:
    while weight(brief) > budget.size:
        brief = clipped(brief, _scaled(brief, budget))
    return brief


def _scaled(text: str, budget: Budget) -> int:
    """How much of a text that is too heavy would fit, if its scripts were mixed evenly."""
    return len(text) * budget.size // weight(text)
