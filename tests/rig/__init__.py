"""Real tmux, real git and real agent CLIs in a throwaway account. Only the model is scripted."""

from rig.chat import Chat
from rig.terminal import Pane, Terminal
from rig.waiting import eventually
from rig.world import World

__all__ = ["Chat", "Pane", "Terminal", "World", "eventually"]
