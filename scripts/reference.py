"""Writes docs/reference.md and the table in docs/agents.md from the code. Run by `make docs`."""

import inspect
import json
import re
import sys
from pathlib import Path
from unittest import mock

from forkmux.agents.registry import BUILT_IN
from forkmux.agents.spec import Ability, load
from forkmux.cli import parser
from forkmux.model import verbs
from forkmux.store import config, project_file

DOCS = Path(__file__).parents[1] / "docs"
EXAMPLE = DOCS.with_name("examples") / "forkmux-qwen/src"
TABLE = re.compile(r"(?s)(<!-- abilities -->\n).*?(<!-- /abilities -->)")


def _cell(text):
    return " ".join(str(text).split()).replace("|", "\\|").replace("%%", "%")


def _table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(f"| {' | '.join(map(_cell, line))} |\n" for line in lines)


def _options(command):
    """From the parser's own actions, since the layout of --help differs between Pythons."""
    for action in command._actions:
        if action.dest == "help" or action.help == "==SUPPRESS==":
            continue
        if isinstance(action.choices, dict):
            for choice in action._choices_actions:
                yield f"**`{choice.dest}`**", choice.help
                yield from _options(action.choices[choice.dest])
            continue
        value = (
            "|".join(action.choices) if action.choices else action.metavar or action.dest.upper()
        )
        words = [", ".join(action.option_strings), value if action.nargs != 0 else ""]
        yield (
            f"`{' '.join(filter(None, words))}`",
            (action.help or "").replace(" (default: None)", ""),
        )


def _command(verb, shared):
    command = parser.for_verb(verb, f"forkmux {verb}")
    about, _, examples = command.description.partition("examples:\n")
    options = list(_options(command))
    parts = [f"### {verb}\n", f"{about.strip()}\n"]
    if examples:
        parts.append(f"```sh\n{inspect.cleandoc(chr(10) + examples)}\n```\n")
    if shared <= set(options):
        options = [option for option in options if option not in shared]
        parts.append("It takes the [options of every fork](#options-of-every-fork), and:\n")
    if options:
        parts.append(_table(["Argument", "Meaning"], options))
    return "\n".join(parts)


def _keys(record, prefix=""):
    for comment, key in re.findall(r"    # (.*)\n    (\w+):", inspect.getsource(record)):
        default = record._field_defaults[key]
        if hasattr(default, "_fields"):
            yield f"`[{key}]`", "", comment
            yield from _keys(type(default), f"{key}.")
        elif default == {}:
            yield f"`[{key}]`", "", comment
        else:
            yield f"`{prefix}{key}`", "" if default is None else f"`{json.dumps(default)}`", comment


def _index():
    for group, names in verbs.GROUPS.items():
        yield group, ", ".join(f"[`{name}`](#{name})" for name in names)


def reference():
    forks = [list(_options(parser.for_verb(verb, verb))) for verb in ("child", "branch", "fork")]
    shared = [option for option in forks[0] if all(option in other for other in forks)]
    parts = [
        "# Reference\n",
        "This page lists every command, option and [config key](#config). `make docs` writes it "
        "from the code, and `forkmux COMMAND --help` prints the same text. "
        "[Scripting](scripting.md) explains REF, the JSON output and the exit codes.\n",
        _table(["Group", "Commands"], _index()),
        "## Commands\n",
        *(_command(verb, set(shared)) for verb in verbs.NAMES),
        "## Options of every fork\n",
        "`child`, `branch` and `fork` all take these options. So does `new`, but for those that "
        "choose a parent or its history.\n",
        _table(["Option", "Meaning"], shared),
        "## Config\n",
        "The file is `~/.config/forkmux/config.toml`, and it is optional. `XDG_CONFIG_HOME` or "
        "`FORKMUX_CONFIG_DIR` moves it. Commands in it are run as written.\n",
        _table(["Key", "Default", "Meaning"], _keys(config.Config)),
        "## The repository's file\n",
        "`.forkmux.toml` has these keys under `[worktree]`. "
        "[Making a worktree ready](projects.md) explains them.\n",
        _table(["Key", "Default", "Meaning"], _keys(project_file.WorktreeConfig)),
    ]
    return "\n".join(parts)


def abilities():
    with mock.patch.object(sys, "path", [*sys.path, str(EXAMPLE)]):
        specs = [spec for spec in (*BUILT_IN, load("forkmux_qwen:SPEC")) if spec.tested]
        able = [load(spec.adapter).abilities for spec in specs]
    rows = [[ability, *("yes" if ability in has else "no" for has in able)] for ability in Ability]
    versions = ["Version tested", *(spec.tested for spec in specs)]
    return _table(["It can", *(spec.title for spec in specs)], [*rows, versions])


def pages():
    agents = DOCS / "agents.md"
    return {
        DOCS / "reference.md": reference(),
        agents: TABLE.sub(lambda old: old[1] + abilities() + old[2], agents.read_text()),
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
