"""What a side quest could be about: the selection, the clipboard, or tmux's newest buffer."""

import time
from contextlib import suppress

from forkmux.agents import Ability
from forkmux.core import App
from forkmux.core.conversations import ConversationState, transcripts
from forkmux.model import NamedTuple, forkmux_words
from forkmux.system.desktop import clipboard
from forkmux.system.tmux import Pane, TmuxError

_FRESH = 120  # seconds for which a drag is taken to be what the user means


class Excerpt(NamedTuple):
    source: str
    text: str


def on_offer(app: App, pane: Pane | None) -> list[Excerpt]:
    """The likeliest first. `pane` is the one that the user was reading."""
    copied, buffer = clipboard.system_text(), clipboard.newest_buffer(app.tmux)
    found = [Excerpt("clipboard", copied), Excerpt("tmux buffer", buffer.text if buffer else "")]
    if buffer and copied and _hides_a_drag(app, copied, buffer, pane):
        found.reverse()
    if pane:
        found.insert(0, Excerpt("selection", clipboard.selection(pane)))
    texts = [excerpt.text for excerpt in found]
    return [e for place, e in enumerate(found) if e.text.strip() and e.text not in texts[:place]]


def prompts(app: App, parent: ConversationState) -> list[str]:
    """Those of the turns after which a side quest could start."""
    parent.agent.require(Ability.FORK_AT)
    return [forkmux_words.shown(turn.prompt) for turn in transcripts.turns(app, parent)]


def end_selection(pane: Pane) -> None:
    """Once it has served. The parent would otherwise stay frozen in copy-mode."""
    if pane.in_mode and pane.fresh():
        with suppress(TmuxError):  # it has just closed
            pane.server.call("copy-mode", "-q", "-t", pane.id)


def _hides_a_drag(app: App, copied: str, buffer: clipboard.Buffer, pane: Pane | None) -> bool:
    """A clipboard does not say how old it is, so the buffer has to make its own case."""
    if time.time() - buffer.created < _FRESH and not _has_served(app, buffer):
        return True
    shown = _squeezed(pane.capture()) if pane else ""
    return _squeezed(buffer.text) in shown and _squeezed(copied) not in shown


def _has_served(app: App, buffer: clipboard.Buffer) -> bool:
    later = (fork for fork in app.conversations.all() if fork.created >= buffer.created)
    return any(fork.excerpt == buffer.text for fork in later)


def _squeezed(text: str) -> str:
    return "".join(text.split())
