"""The space that checkpoints take, and whether the last ones were taken."""

from collections.abc import Iterator
from functools import partial

from forkmux.core import App
from forkmux.model import counted
from forkmux.store.checkpoints import schedule, store as stores, upkeep
from forkmux.store.checkpoints.store import MEGABYTE
from forkmux.system.paths import short
from forkmux.workflows.install.doctor.finding import Finding, Level


def findings(app: App) -> Iterator[Finding]:
    if not (found := stores.everything()):
        return
    sizes = {store: upkeep.size(store) / MEGABYTE for store in found}
    repositories = counted(len(found), "repository", "repositories")
    limits = f"{app.config.checkpoint_days:g} days and {app.config.checkpoint_megabytes:,g} MB each"
    yield Finding(Level.OK, f"{sum(sizes.values()):,.1f} MB for {repositories}, within {limits}")
    for store, size in sizes.items():
        place = short(store.repository().removesuffix("/.git"))
        if size > app.config.checkpoint_megabytes:
            hint = "Run `forkmux doctor --fix`, or add it to `no_checkpoints_in` in the config."
            pack = partial(_pack, app, store, place)
            yield Finding(Level.WARNING, f"Those of {place} take {size:,.0f} MB.", hint, pack)
        if problem := next((one.problem for one in store.read()[-1:]), None):
            hint = "Correct that, or add it to `no_checkpoints_in` in the config."
            yield Finding(Level.WARNING, f"The last one in {place} failed. {problem}", hint)
    schedule.start_if_due(app.config)


def _pack(app: App, store: stores.Store, place: str) -> str:
    upkeep.tidy(store, app.config, app.environ)
    is_within = upkeep.size(store) <= app.config.checkpoint_megabytes * MEGABYTE
    return f"Brought those of {place} within the limit." if is_within else ""
