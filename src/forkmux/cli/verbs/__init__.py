"""A module for each verb, imported only when it is run.

To add one, put its module in the package of its group, and its name in model/verbs.py.

The module's docstring is the verb's help, and its first line the summary. `configure(parser)` adds
its arguments, and `run(args, app)` returns a Report, an exit code or None. A verb that is a Python
keyword has a trailing underscore. `HAS_JSON = False` leaves out --json. `RECOVERS = False` keeps
the database closed until the verb itself opens it. `VERBATIM = True` gives it its arguments
unparsed, as `args.words`.
"""

from forkmux.cli.output import Report
from forkmux.cli.parser import Args, Parser
from forkmux.core import App
