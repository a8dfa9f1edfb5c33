"""A module for each verb, imported only when it is run.

The module's docstring is the verb's help, and its first line the summary. It defines
`configure(parser)` and `run(args, app)`, which returns an exit code or None. A verb that is a
Python keyword has a trailing underscore. `RECOVERS = False` keeps the database closed until the
verb itself opens it. `VERBATIM = True` gives it its arguments unparsed, as `args.words`.
"""

import importlib
import keyword
from types import ModuleType

from forkmux.model.verbs import GROUPS as GROUPS
from forkmux.model.verbs import NAMES


def names() -> list[str]:
    return list(NAMES)


def load(verb: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{verb}" + "_" * keyword.iskeyword(verb))
