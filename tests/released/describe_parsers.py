"""Print the flags, arguments and config keys of whichever forkmux is installed, as JSON."""

import argparse
import json

from forkmux.cli import parser
from forkmux.model.providers import Provider
from forkmux.store import config


def commands(command, name):
    found = {name: []}
    positions = 0
    for action in command._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, below in action.choices.items():
                found |= commands(below, f"{name} {word}")
            continue
        words = action.option_strings
        if not words:
            positions += 1
            words = [f"argument {positions}"]
        takes = {0: "nothing", None: "one", "?": "one or none", "*": "any", "+": "one or more"}
        for word in words:
            found[name].append(f"{word} takes {takes[action.nargs]}")
            found[name] += [f"{word} may be {choice}" for choice in action.choices or ()]
            if not action.required:
                found[name].append(f"{word} is optional")
    return found


if __name__ == "__main__":
    described = commands(parser.whole(), "forkmux")
    for record in (config.Config, config.Keys, config.Workspace, Provider):
        described[f"config {record.__name__}"] = list(record._fields)
    print(json.dumps(described))
