"""Proving that forking works on the agents installed here, with no login and no cost."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from forkmux.agents.catalog import Catalog
from forkmux.agents.registry import adapted
from forkmux.core import App
from forkmux.model import UsageError
from forkmux.testing import contract
from forkmux.testing.contract import Trial as Trial


def selftest(app: App, names: Sequence[str]) -> list[Trial]:
    known, catalog = [spec.name for spec in adapted() if spec.scripted_setup], Catalog({})
    for name in names:
        if name not in known:
            raise UsageError(f"There is no self-test for {name}.", f"Use: {', '.join(known)}.")
        catalog.get(name, app.environ).require_installed()
    installed = [n for n in catalog.names() if n in known and catalog.get(n, app.environ).program()]
    # With no agent installed, the practice agent still shows whether forkmux and tmux get on.
    chosen = list(dict.fromkeys(names)) or installed or ["practice"]
    app.progress(f"Trying {', '.join(chosen)} with a scripted model, in a throwaway home.")
    cancelled = Event()

    def run(agent: str) -> Trial:
        return contract.run(agent, contract.checks(agent, quick=True), cancelled)

    with ThreadPoolExecutor(min(len(chosen), os.cpu_count() or 1)) as pool:
        try:
            return list(pool.map(run, chosen))
        finally:
            cancelled.set()  # after Ctrl-C, each trial still clears up
