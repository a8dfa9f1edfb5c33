"""Argument parsers for the verbs."""

import argparse
import importlib
import keyword
import re
from collections.abc import Callable, Sequence
from functools import partial
from types import ModuleType
from typing import Any, NoReturn

from forkmux import __version__
from forkmux.cli import output
from forkmux.model import UsageError
from forkmux.model.verbs import GROUPS, NAMES

Args = argparse.Namespace
REF_HELP = "a name, id, pane (%%7) or workspace"


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # A fixed width saves argparse from importing shutil on every run.
        layout = partial(argparse.RawDescriptionHelpFormatter, width=80, max_help_position=28)
        # An abbreviation that works today would break when a flag is added.
        super().__init__(**{**options, "formatter_class": layout, "allow_abbrev": False})
        self._pairs: set[str] = set()

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[:1].upper()}{message[1:]}.", f"See `{self.prog} --help`.")

    def takes_value(self, flag: str) -> bool:
        return flag in self._option_string_actions and self._option_string_actions[flag].nargs != 0

    def read(self, arguments: Sequence[str]) -> Args:
        """As `parse_args`, but a flag's value may start with a dash, and flags may follow words."""
        joined: list[str] = []
        rest = iter(arguments)
        takes_words = any(action.dest == "words" for action in self._actions)
        for word in rest:
            if word == "--":
                joined += [] if takes_words else [word, *rest]
                break
            value = next(rest, None) if self.takes_value(word) else None
            if value == "--":  # argparse would drop it
                self.error(f"argument {word}: expected one argument")
            joined.append(word if value is None else f"{word}={value}")
            if word in self._pairs and (second := next(rest, None)) is not None:
                joined.append(f"{word}={second}")
        args, extra = self.parse_known_args(joined)
        if not takes_words:
            self._require_none(extra)
            return args
        if flag := next((word for word in extra if re.match(r"-\S+\Z", word)), None):
            hint = f"See `{self.prog} --help`. If it is part of the text, put -- before the text."
            raise UsageError(f"There is no option {flag[:100]}.", hint)
        args.words = [*args.words, *extra, *rest]
        return args

    def _require_none(self, extra: Sequence[str]) -> None:
        if not extra:
            return
        hint = f"See `{self.prog} --help`."
        if self.takes_value("--prompt") and not extra[0].startswith("-"):
            hint = f"A task goes in quotes, after --prompt. {hint}"
        raise UsageError(f"Unrecognized arguments: {' '.join(extra)}.", hint)

    def add_pairs(self, flag: str, metavar: str, about: str) -> None:
        """A flag with two values, which may be repeated. All the values come in one list."""
        self._pairs.add(flag)
        self.add_argument(flag, action="append", default=[], metavar=metavar, help=about)

    def add_paths(self, about: str) -> None:
        self.add_argument("words", metavar="PATH", nargs="*", help=about)

    def add_ref(self, *, optional: bool = False) -> None:
        text = f"{REF_HELP} (default: the one you are in)" if optional else REF_HELP
        self.add_argument("ref", metavar="REF", nargs="?" if optional else None, help=text)

    def add_yes(self) -> None:
        self.add_argument("-y", "--yes", action="store_true", help="do not ask")

    def add_no_teardown(self) -> None:
        about = "do not run the `teardown` of .forkmux.toml"
        self.add_argument("--no-teardown", dest="teardown", action="store_false", help=about)

    def add_json(self) -> None:
        self.add_argument("--json", action="store_true", help="print JSON")

    def add_timeout(self) -> None:
        from forkmux.api.reviewing import TIMEOUT

        usual = f"no limit on a terminal, else {TIMEOUT}"
        about = f"how long to wait for a busy agent (default: {usual})"
        default = None if output.has_terminal() else TIMEOUT
        self.add_argument("--timeout", type=seconds, metavar="S", default=default, help=about)

    def add_actions(self, *actions: Callable[..., object]) -> dict[str, "Parser"]:
        """A subcommand for each function, with its name and docstring. It becomes `args.action`."""
        subcommands = self.add_subparsers(title="actions", metavar="ACTION", required=True)
        for action in actions:
            about = action.__doc__
            own = subcommands.add_parser(action.__name__.lstrip("_"), help=about, description=about)
            own.set_defaults(action=action)
            own.add_json()
        return dict(subcommands.choices)


def load(verb: str) -> ModuleType:
    group = next(group for group, names in GROUPS.items() if verb in names)
    module = f"{verb}_" if keyword.iskeyword(verb) else verb
    return importlib.import_module(f"forkmux.cli.verbs.{group.lower().replace(' ', '_')}.{module}")


def for_verb(verb: str, prog: str) -> Parser:
    return _configured(Parser(prog=prog, description=load(verb).__doc__), verb)


def _configured(parser: Parser, verb: str) -> Parser:
    module = load(verb)
    if hasattr(module, "configure"):
        module.configure(parser)
    if getattr(module, "HAS_JSON", True):
        parser.add_json()
    else:
        parser.set_defaults(json=False)
    return parser


def overview() -> str:
    lines = [
        "usage: forkmux [NAME | COMMAND ...]\n",
        "Fork a running AI coding conversation into tmux.\n",
        "With no arguments, show the dashboard. With a NAME, attach to that workspace",
        "or conversation. Each command has its own --help.\n",
        "To begin, run `forkmux setup`, start your agent, and type /child TASK in it.",
    ]
    for group, names in GROUPS.items():
        lines += [f"\n{group}:", *(f"  {verb:12}{_summary(verb)}" for verb in names)]
    return "\n".join(lines)


def _summary(verb: str) -> str:
    return (load(verb).__doc__ or "").partition("\n")[0]


def whole() -> Parser:
    """The parser with every verb, for completions and for flags that come before any verb."""
    parser = Parser(prog="forkmux")
    parser.add_argument("--version", action="version", version=f"forkmux {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog="forkmux")
    for verb in NAMES:
        _configured(commands.add_parser(verb, help=_summary(verb)), verb)
    return parser


def seconds(text: str) -> float:
    value = float(text)
    if not value >= 0:
        raise ValueError(text)
    return value


def count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("give a whole number above zero")
    return int(text)
