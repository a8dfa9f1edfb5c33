"""An agent's command line, described by a table."""

import os
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

from forkmux.model import NamedTuple
from forkmux.model.conversation import Permission, Settings


class Option(NamedTuple):
    flag: str | None  # its long name. None for an operand, such as a subcommand or a prompt
    value: str | None = None

    @property
    def key(self) -> str | None:
        """The flag, or the key that `--config KEY=VALUE` sets."""
        if self.flag == "--config":
            return (self.value or "").partition("=")[0].strip()
        return self.flag

    @property
    def joined(self) -> str:
        """As one word, which cannot swallow the next."""
        return "=".join(part for part in self if part is not None)


END = Option("--")  # and all that follows it


class FlagTable(NamedTuple):
    """Flags go by their long names. One that is not listed is taken to have no value."""

    aliases: Mapping[str, str] = {}  # the long name of each other spelling
    values: tuple[str, ...] = ()  # take the next word
    optional: tuple[str, ...] = ()  # take the next word, unless that is a flag
    lists: tuple[str, ...] = ()  # take all the words up to the next flag

    # What opens a conversation
    subcommands: tuple[str, ...] = ()  # those that open none
    no_conversation: tuple[str, ...] = ("-h", "--help", "--version")
    subcommand_after_dashes: bool = False  # it runs one even after `--`
    conversation_only: tuple[str, ...] = ()  # flags that its subcommands refuse
    login: tuple[str, ...] = ()  # the subcommand that logs in

    # What a fork is given
    levels: Mapping[Permission, tuple[str, ...]] = {}  # the arguments for each, if it needs any
    bypass: str = ""  # the flag that turns all questions off
    modes: tuple[str, ...] = ()  # the other flags that choose the mode
    grants: tuple[str, ...] = ()  # flags that allow more than the mode does
    repeated: tuple[str, ...] = ()  # a fork gets them again if its parent has them

    # What a wrapper script can do to a fork
    last_wins: tuple[str, ...] = ()  # of two values, the agent takes the later
    refused_with_bypass: tuple[str, ...] = ()
    resume_command: str | None = None  # a subcommand that may follow a flag with no value
    rules_variable: str | None = None  # holds permission rules that no flag can give
    overwritten: bool = False  # it overwrites its arguments, so its process does not show them

    @property
    def mode_flags(self) -> tuple[str, ...]:
        return (self.bypass, *self.modes)

    def parse(self, words: Sequence[str]) -> list[Option]:
        """One option for each value, up to `--`."""
        return [option for option, _ in self.spelled(words) if option != END]

    def spelled(
        self, words: Sequence[str], *, guess: bool = False
    ) -> Iterator[tuple[Option, list[str]]]:
        """Each option with the words that spell it. With `guess`, any flag may have a value."""
        pending = list(words)
        while pending and pending[0] != "--":
            word = pending.pop(0)
            name, equals, value = word.partition("=")
            flag = self.aliases.get(name, name)
            if not word.startswith("-") or word == "-":
                yield Option(None, word), [word]
            elif name not in self.aliases and (short := self.aliases.get(word[:2])):
                if short in (*self.values, *self.optional, *self.lists):  # as in `-mMODEL`
                    yield Option(short, word[2:]), [word]
                else:  # as in `-ys`
                    pending[:0] = [word[:2], f"-{word[2:]}"]
            elif equals:
                yield Option(flag, value), [word]
            elif pending and self._takes(flag, pending[0], guess):
                yield Option(flag, pending[0]), [word, pending.pop(0)]
                while flag in self.lists and pending and not pending[0].startswith("-"):
                    yield Option(flag, pending[0]), [pending.pop(0)]
            else:
                yield Option(flag), [word]
        if pending:
            yield END, pending

    def _takes(self, flag: str, word: str, guess: bool) -> bool:
        if flag in self.values or flag in self.lists:
            return True
        may_take = guess and flag != self.bypass and word != self.resume_command
        return (flag in self.optional or may_take) and not word.startswith("-")

    def given(self, words: Sequence[str]) -> dict[str | None, str | None]:
        """The last value of each flag."""
        return dict(self.parse(words))

    def operands(self, words: Sequence[str]) -> list[str]:
        found = []
        for option, spelled in self.spelled(words):
            if option.flag is None:
                found += spelled
            elif option == END and self.subcommand_after_dashes:
                found += spelled[1:]
        return found

    def is_interactive(self, words: Sequence[str]) -> bool:
        """Whether these arguments open a conversation, unlike `--version` or a subcommand."""
        first = next(iter(self.operands(words)), None)
        asks_for_none = any(flag in self.no_conversation for flag in self.given(words))
        return first not in self.subcommands and not asks_for_none

    def without(self, words: Sequence[str], flags: Container[str | None]) -> list[str]:
        kept = (spelled for option, spelled in self.spelled(words) if option.flag not in flags)
        return [word for spelled in kept for word in spelled]

    def words(self, options: Iterable[Option]) -> tuple[str, ...]:
        """The reverse of `parse`."""
        words: list[str] = []
        for option in options:
            if option.flag in self.values:
                words += [option.flag, option.value or ""]
            else:
                words.append(option.joined)
        return tuple(words)

    def mode_of(self, settings: Settings) -> tuple[str, ...]:
        """The arguments for its exact mode, or else for its level."""
        if settings.mode or settings.permission is None:
            return settings.mode
        return self.levels.get(settings.permission, ())

    def for_settings(self, settings: Settings) -> list[str]:
        """An option of the form NAME=VALUE stands for a variable, and is no argument."""
        flags = [option for option in settings.options if option.startswith("-")]
        model = [f"--model={settings.model}"] if settings.model else []
        return [*flags, *model, *self.mode_of(settings)]


def split_command(command: Sequence[str], name: str) -> tuple[Sequence[str], Sequence[str]]:
    """A command such as `npx -y @openai/codex -m x`, as the program and the agent's arguments."""
    named = (n for n, word in enumerate(command) if os.path.basename(word).startswith(name))
    length = next(named, 0) + 1
    return command[:length], command[length:]
