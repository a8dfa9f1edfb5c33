"""Providers, and their health."""

import time

from forkmux.model import one_line
from forkmux.model.providers import Provider
from forkmux.model.secrets import mask
from forkmux.present import shapes
from forkmux.present.cells import Aside, Cell, Line, Table
from forkmux.system.tmux import Pane
from forkmux.workflows.providers.provider_health import Health
from forkmux.workflows.providers.providers import Row

_ANSWERS = {True: ("yes", "green"), False: ("no", "red"), None: ("unknown", "dim")}


def health_summary(health: Health) -> str:
    if not health.installed:
        return "not installed"
    login = {True: "logged in", False: "logged out", None: "login unknown"}[health.logged_in]
    return f"{login}, not detected" if health.detected is False else login


def as_json(row: Row) -> dict[str, object]:
    written = provider_json(row.provider) if row.provider else {}
    health = health_json(row.health) if row.health else None
    return {"name": row.name, **written, "family": row.family, "health": health}


def provider_json(provider: Provider) -> dict[str, object]:
    keys = "argv family resume prompt_flag login auth_probe process use_login history_budget"
    return shapes.fields(provider, keys)


def health_json(health: Health) -> dict[str, object]:
    return shapes.fields(health, "name installed detected logged_in detail checked")


def login_json(name: str, pane: Pane) -> dict[str, object]:
    return {"name": name, "pane": pane.id, "attach": pane.attach_command()}


def table(rows: list[Row]) -> Line:
    if not rows:
        return Aside("There is no provider yet. Add one with `forkmux provider add`.")
    return Table(["NAME", "FAMILY", "HEALTH", "COMMAND"], [_row(row) for row in rows])


def _row(row: Row) -> list[Cell]:
    health: Cell = ("not checked", "dim")
    if row.health:
        health = (health_summary(row.health), "green" if row.health.is_good else "yellow")
    command = one_line(mask(row.provider.argv).text, 100) if row.provider else ""
    return [row.name, row.family or "own harness", health, command]


def health_table(found: list[Health]) -> Line:
    if not found:
        return Aside("No agent is installed, and there is no provider yet.")
    headings = ["NAME", "INSTALLED", "DETECTED", "LOGGED IN", "CHECKED", "DETAIL"]
    return Table(headings, [_health_row(health) for health in found])


def _health_row(health: Health) -> list[Cell]:
    answers = (_ANSWERS[answer] for answer in (health.installed, health.detected, health.logged_in))
    minutes = int(time.time() - health.checked) // 60
    checked = f"{minutes} min ago" if minutes else "now"
    return [health.name, *answers, (checked, "dim"), one_line(health.detail, 120)]
