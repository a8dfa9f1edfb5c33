"""The contract suite: running the checks on an agent's real CLI. See docs/adapters.md."""

import os
import time
from collections.abc import Sequence
from contextlib import closing
from threading import Event
from typing import NamedTuple

from forkmux.agents.catalog import Catalog
from forkmux.model import ForkmuxError
from forkmux.testing.checks import CHECKS
from forkmux.testing.harness import Harness
from forkmux.testing.scripted import scripted_setup


class Trial(NamedTuple):
    agent: str
    passed: tuple[str, ...]
    failed: str | None  # the check
    problem: str
    seconds: float


def checks(agent: str, *, quick: bool = False) -> list[str]:
    """The names of those that it has the abilities for."""
    scripted_setup(agent)  # or a misspelt name would have no abilities, and so nothing to fail
    can = Catalog({}).get(agent, os.environ).can
    wanted = {name: check for name, check in CHECKS.items() if check.quick or not quick}
    return [name for name, check in wanted.items() if all(map(can, check.needs))]


def verify(agent: str, check: str, *more: str) -> None:
    """Run checks in one throwaway home, and raise AssertionError at the first that fails."""
    if (trial := run(agent, [check, *more], Event())).failed:
        raise AssertionError(f'{agent} failed the check "{trial.failed}": {trial.problem}')


def run(agent: str, names: Sequence[str], cancelled: Event) -> Trial:
    started = time.monotonic()
    passed, failed, problem = [], None, ""
    with closing(Harness(agent, cancelled)) as harness:
        for name in names:
            try:
                CHECKS[name].run(harness)
                harness.require_sound()
            except ForkmuxError as error:
                failed = name
                problem = "\n".join(filter(None, [error.cause, error.detail, harness.screens()]))
                break
            passed.append(name)
    return Trial(agent, tuple(passed), failed, problem, time.monotonic() - started)
