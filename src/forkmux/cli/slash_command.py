"""`/child FLAGS TEXT`, typed in an agent. The flags are read as a shell would; the text is not."""

import re
import shlex
from itertools import takewhile

from forkmux.cli import output, parser
from forkmux.cli.verbs.start import child
from forkmux.core import App, Call
from forkmux.core.delivery import recovery
from forkmux.model import UsageError
from forkmux.model.conversation import Settings
from forkmux.present.cells import Line
from forkmux.workflows.fork.request import ForkRequest

_WORD = r"""(?s)((?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s"'\\])+)(?:\s+|\Z)"""


def run(text: str, agent_id: str | None, mode: Settings | None) -> str:
    """Do it, and return what to show. `mode` is the exact permission mode, if the hook was told."""
    shown: list[Line] = []

    def as_typed(request: ForkRequest) -> ForkRequest:
        return request._replace(typed_by_user=True, typed_in=agent_id, exact_mode=mode)

    try:
        command = parser.for_verb("child", "/child")
        arguments = _arguments(text, command)
        if {"-h", "--help"} & set(takewhile(lambda word: word != "--", arguments)):
            return command.format_help().strip()
        args = command.read(arguments)
        if args.wait or args.prompt_file == "-":
            raise UsageError("/child can neither wait nor read stdin.", "Run `child` for that.")
        app = App(Call.current(lambda event: shown.append(str(event))))
        recovery.recover(app)
        shown.extend(output.chosen(args, child.run(args, app, as_typed)))
    except Exception as error:
        from forkmux.present import failures

        shown.append(failures.describe(failures.explained(error)))
    return "\n".join(row for line in shown for row in output.rendered(line)).strip()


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
