"""A pane may be captured while it is half drawn or very narrow. That stops no reader of screens."""

from hypothesis import given, strategies as st

from forkmux.agents.claude import screen as claude
from forkmux.agents.codex import screen as codex
from forkmux.agents.copilot import screen as copilot
from forkmux.agents.gemini import screen as gemini
from forkmux.agents.kimi import screen as kimi
from forkmux.agents.opencode import screen as opencode
from forkmux.agents.pi import screen as pi
from rig.fuzzing import examples
from rig.world import REPOSITORY

RULE = "─" * 30
# The input box of each, and what its reader takes for the draft.
BOXES = {
    f"\n{RULE}\n❯\xa0a plum\n{RULE}\n  ⏸ plan mode on\n": claude.box_in,
    "\x1b[1m›\x1b[0m a plum\n\n  \x1b[2mmodel · ~\x1b[0m\n": lambda shown: codex.read(shown, ""),
    f"{RULE}\n❯ a plum\n{RULE}\n / commands\n": copilot.read,
    " > a plum\n\n /model\n Auto\n": lambda shown: gemini.read(shown, "◇"),
    f" ╭{RULE}╮\n │ > a plum │\n ╰{RULE}╯\n plan  ~\n": kimi.read,
    "  ┃\n  ┃ a plum\n  ┃\n  ┃ Build · model\n  ╹▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀\n": opencode.parse,
    f"{RULE}\na plum\n{RULE}\n~\n": pi.read,
}
DIALOGS = sorted((REPOSITORY / "tests/agents/dialog_screens").iterdir())
SCREENS = st.sampled_from([*BOXES, *(path.read_text() for path in DIALOGS)])
DIALOG_READERS = [agent.dialog_in for agent in (claude, codex, gemini, kimi, opencode)]


@st.composite
def half_drawn(draw):
    """The top of one screen over the bottom of another, with rows blanked and the right cut off."""
    new, old = draw(SCREENS).splitlines(), draw(SCREENS).splitlines()
    rows = new[: draw(st.integers(0, len(new)))] + old[draw(st.integers(0, len(old))) :]
    blank, width = draw(st.sets(st.integers(0, len(rows)), max_size=3)), draw(st.integers(1, 120))
    return "".join(f"{'' if n in blank else row[:width]}\n" for n, row in enumerate(rows))


def test_each_whole_box_gives_its_draft():
    assert [read(shown).draft for shown, read in BOXES.items()] == ["a plum"] * len(BOXES)


@examples(200)
@given(half_drawn())
def test_a_half_drawn_screen_gives_no_words_that_it_lacks(shown):
    screens = filter(None, (read(shown) for read in BOXES.values()))
    dialogs = filter(None, (read(shown) for read in DIALOG_READERS))
    said = [screen.draft or "" for screen in screens] + [dialog[0] for dialog in dialogs]
    assert all(word in shown for text in said for word in text.split() if word.isalpha())
