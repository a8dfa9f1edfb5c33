"""What each agent's dialogs ask. The screens were captured from the real CLIs, 80 columns wide."""

from importlib import import_module
from pathlib import Path

import pytest

LONG = (
    "$ touch approved && echo 'a rather long command that goes on and on until it has to wrap "
    "around' > out.txt"
)
ASKS = {
    **{f"{agent}-run": LONG for agent in ("claude", "codex", "gemini", "opencode", "kimi")},
    "claude-edit": "Do you want to create n.txt?",
    "gemini-edit": "WriteFile Writing to n.txt",
    "opencode-edit": "Access external directory /etc",
    "kimi-edit": "Write this file? /etc/n.txt",
    "claude-trust": "Trust this folder?",
    "codex-trust": "Trust this folder?",
    "gemini-trust": "Do you trust the files in this folder?",
    "kimi-trust": "Trust this folder?",
}


@pytest.mark.parametrize("name", ASKS)
def test_a_dialog_is_put_into_one_line_and_no_part_of_one_is_an_error(name):
    screen = import_module(f"forkmux.agents.{name.partition('-')[0]}.screen")
    shown = Path(__file__).with_name("dialog_screens").joinpath(f"{name}.txt").read_text()
    assert screen.dialog_in(shown) == (ASKS[name], False)
    rows = shown.splitlines(keepends=True)
    for cut in range(len(rows)):  # as while it is drawn, or in a low pane
        for part in (rows[:cut], rows[cut:]):
            dialog = screen.dialog_in("".join(part))
            assert dialog is None or "\n" not in dialog.text
