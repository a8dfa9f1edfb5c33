"""Holding the options that a wrapper adds against those that a fork is meant to have."""

from collections.abc import Sequence

from forkmux.agents.kit.flags import END, FlagTable, Option
from forkmux.model.conversation import Permission, Settings

# These choose a conversation or a folder, which is for forkmux to do.
_CHOOSING = ("--cd", "--continue", "--resume", "--session", "--session-id", "--worktree")


def parse(flags: FlagTable, words: Sequence[str]) -> list[Option]:
    """Each by its `key`. A wrapper may add any flag, so one that is not known may have a value."""
    found = (option for option, _ in flags.spelled(words, guess=True))
    return [_keyed(option) for option in found if option.flag and option != END]


def clashing(flags: FlagTable, added: Sequence[Option], settings: Settings) -> list[str]:
    """The flags among `added` that would make a fork other than its settings say."""
    wanted = parse(flags, [*settings.mode, *settings.options])
    wanted += [Option("--model", settings.model)] if settings.model else []
    wanted += [Option(flags.bypass)] if settings.permission is Permission.BYPASS else []
    deciding = [*_CHOOSING, "--model"] if settings.model else [*_CHOOSING]
    if settings.mode or settings.permission is not None:
        deciding += flags.mode_flags
    extra = (str(option.flag) for option in added if option not in wanted)
    # Any option may be a grant, and a fork that was narrowed has none but its own.
    return sorted({flag for flag in extra if flag in deciding or settings.narrowed})


def without(flags: FlagTable, words: Sequence[str], added: Sequence[Option]) -> list[str]:
    """Arguments less what the wrapper adds, since an agent may refuse to get that twice."""
    refused = flags.refused_with_bypass if Option(flags.bypass) in added else ()
    kept = []
    for option, spelled in flags.spelled(words, guess=True):
        if _keyed(option) not in added and option.key not in refused:
            kept += spelled
    return kept


def _keyed(option: Option) -> Option:
    value = option.value or ""
    return Option(
        option.key, (value if option.key == option.flag else value.partition("=")[2]) or None
    )
