"""A module for each verb, imported only when it is run.

To add one, put its module in the package of its group, and its name in model/verbs.py.

The module's docstring is the verb's help, and its first line the summary. It defines
`configure(parser)` and `run(args, app)`, which returns an exit code or None. A verb that is a
Python keyword has a trailing underscore. `RECOVERS = False` keeps the database closed until the
verb itself opens it. `VERBATIM = True` gives it its arguments unparsed, as `args.words`.
"""

import importlib
import keyword
from types import ModuleType

from forkmux.model.verbs import GROUPS


def load(verb: str) -> ModuleType:
    group = next(group for group, names in GROUPS.items() if verb in names)
    module = f"{verb}_" if keyword.iskeyword(verb) else verb
    return importlib.import_module(f"{__name__}.{group.lower().replace(' ', '_')}.{module}")
