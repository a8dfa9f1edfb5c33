"""Our own words in a prompt, marked so that they never pass for the user's."""

from forkmux.model import NamedTuple

_START, _END = "[forkmux] ", " [/forkmux]"
_BRIEF = "# Brief: "
# It keeps text from being a command: it is invisible, and unlike a space or U+200B, agents
# neither trim it nor filter it out.
JOINER = "\u2060"
# It stands for a prompt that has no words of the user's.
FROM_FORKMUX = "[a message from forkmux]"


class Prompt(NamedTuple):
    ours: str
    users: str

    @property
    def brief(self) -> str:
        """The brief among our words. A fork with no worktree gets it there, and not in a file."""
        _, heading, rest = self.ours.partition(_BRIEF)
        return heading + rest


def marked(ours: str, users: str | None = None) -> str:
    whole = _START + ours.strip().replace(_END, " [end of forkmux]") + _END
    return f"{whole}\n\n{users}" if users else whole


def split(prompt: str) -> Prompt:
    # An agent may have been given a space or a word joiner first, to keep the text from running.
    text = prompt.lstrip(f" \n{JOINER}")
    if not text.startswith(_START) or _END not in text:
        return Prompt("", prompt)
    ours, _, users = text.removeprefix(_START).partition(_END)
    return Prompt(ours, users.removeprefix("\n\n") if users.strip() else "")


def shown(prompt: str) -> str:
    """What to show as the prompt of a turn."""
    ours, users = split(prompt)
    return FROM_FORKMUX if ours and not users else users
