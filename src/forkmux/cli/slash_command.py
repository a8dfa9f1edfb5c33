"""`/child FLAGS TEXT`, typed in an agent. The flags are read as a shell would; the text is not."""

import io
import re
import shlex
from contextlib import redirect_stderr, redirect_stdout

from forkmux.agents.base import HookCall
from forkmux.cli import output, parser
from forkmux.cli.verbs.start import child
from forkmux.core import journal
from forkmux.core.app import App
from forkmux.core.call import Call
from forkmux.model.errors import UsageError
from forkmux.workflows.fork.request import CHILD

_WORD = r"""(?s)((?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s"'\\])+)(?:\s+|\Z)"""


def run(call: HookCall) -> str:
    """Do it, and return what to show."""
    shown = io.StringIO()
    with redirect_stdout(shown), redirect_stderr(shown):
        try:
            command = parser.for_verb("child", "/child")
            args = command.read(_arguments(call.text, command))
            if args.wait or args.prompt_file == "-":
                raise UsageError("/child can neither wait nor read stdin.", "Run `child` for that.")
            app = App(Call.current(output.event))
            journal.recover(app)
            preset = CHILD._replace(typed_by_user=True, typed_in=call.id, exact_mode=call.mode)
            child.run(args, app, preset)
        except SystemExit:  # --help
            pass
        except Exception as error:
            from forkmux.present import failures

            print(failures.describe(failures.explained(error)))
    return shown.getvalue().strip()


def _arguments(text: str, command: parser.Parser) -> list[str]:
    words: list[str] = []
    text, value_due = text.strip(), False
    while text and (value_due or re.match(r"--?[A-Za-z]|--(\s|\Z)", text)):
        if not (word := re.match(_WORD, text)):
            raise UsageError("A quote in the flags is not closed.", "Close it.")
        text = text[word.end() :]
        if word[1] == "--" and not value_due:
            break
        words += shlex.split(word[1])
        value_due = not value_due and command.takes_value(words[-1])
    return [*words, "--", text] if text else words
