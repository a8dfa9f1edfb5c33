"""The dashboard's actions on the config, with the list of providers and their health."""

from collections.abc import Callable

from rich.text import Text
from textual.app import ComposeResult

from forkmux.api import working
from forkmux.core import App
from forkmux.model.providers import Provider
from forkmux.model.secrets import mask
from forkmux.present.listing import short_path
from forkmux.present.projects import Project
from forkmux.present.providers import health_summary
from forkmux.tui import flows, list_dialog, render, scrolling
from forkmux.tui.dashboard.screen import Dashboard
from forkmux.tui.forms import Field, Form, Values
from forkmux.tui.widgets import Hints
from forkmux.workflows.browse import actions
from forkmux.workflows.providers import provider_health, providers as configured
from forkmux.workflows.providers.providers import Added, Row, add, login_question

_FIELDS = (
    Field("Name"),
    Field("Command", placeholder="default: the name; may begin env NAME=VALUE"),
    Field("Family", placeholder="optional; the adapter for it, such as claude"),
    Field("Resume", placeholder="optional; a command that opens past conversations"),
    Field("Prompt flag", placeholder="optional; takes a first prompt"),
    Field("Login", placeholder="optional; a command that logs in"),
    Field("Auth probe", placeholder="optional; what it shows when logged out"),
)


async def edit(dashboard: Dashboard) -> None:
    """The dashboard notices the change by itself, and shows any mistake."""
    dashboard.run_suspended(lambda: actions.edit_config(dashboard.origin))
    dashboard.work_ended()


async def init(dashboard: Dashboard) -> None:
    written = await _in_project(dashboard, working.init)
    dashboard.say(f"Wrote {short_path(written.path)}. Commit it to share it.")


async def trust(dashboard: Dashboard) -> None:
    trusted = await _in_project(dashboard, working.trust)
    dashboard.say(f"{short_path(trusted.path)} is trusted.")


async def _in_project(dashboard: Dashboard, act: Callable[..., Project]) -> Project:
    folder = dashboard.project_folder()

    def work(app: App) -> Project:
        return act(confirm=app.call.ask, call=app.serving(app.call._replace(cwd=folder)))

    return await dashboard.perform("Looking", work)


async def providers(dashboard: Dashboard) -> None:
    await dashboard.push_screen_wait(Providers(scrolling.Rows(_draw, lambda row: row.name)))


class Providers(list_dialog.ListDialog[Row, None]):
    BINDINGS = [
        *scrolling.ROW_BINDINGS,
        ("a,N", "add", "add"),
        ("l", "with_row('log_in')", "log in"),
        ("h", "with_row('check_all')", "check health"),
        ("d", "with_row('drop')", "remove"),
        ("escape,q", "close", "close"),
        ("k", "move('up')"),
        ("j", "move('down')"),
    ]

    def compose(self) -> ComposeResult:
        yield self.box("Providers", self.rows, self.details, self.status, Hints.of(self.BINDINGS))

    def on_mount(self) -> None:
        self.app.begin(self._list())

    def on_moved(self) -> None:
        row = self.rows.current
        lines = render.prose(mask(row.provider.argv).text) if row and row.provider else []
        if row and (health := row.health):
            lines += render.prose(f"Checked {render.when(health.checked)}. {health.detail}", "dim")
        self.details.show(lines, wrap=True)

    def action_add(self) -> None:
        self.app.begin(self._add())

    async def _list(self, at: str | None = None) -> None:
        self.rows.show(await self.app.read(configured.rows), at)
        self.rows.empty = "No agent is installed, and there is no provider yet."
        self.on_moved()

    async def _add(self) -> None:
        def act(values: Values, app: App) -> Added:
            name, argv, *optional = (text.strip() for text in values.values())
            family, resume, prompt_flag, login, auth_probe = (text or None for text in optional)
            provider = Provider(argv or name, family, resume, prompt_flag, login, auth_probe)
            return add(app, name, provider)

        form = Form("Add a provider", "try and save", "Trying it", _FIELDS)
        if not (added := await form.fill(self.app, act, quiet=True)):
            return
        name, provider = added.row.name, added.row.provider
        assert provider
        question = login_question(name, provider)
        if question and await self.app.confirm(question, ["Otherwise it starts logged out."]):
            chosen = provider._replace(use_login=True)
            added = await self.app.perform(
                "Saving", lambda app: add(app, name, chosen, replace=True), quiet=True
            )
        self.app.say(f"Added {name}.")
        await self._list(name)
        if added.warnings:
            await self.app.inform(f"Added {name}, with warnings.", added.warnings)

    async def log_in(self, row: Row) -> None:
        what = f"the login of {row.name}"
        await flows.visit(
            self.app, what, lambda app: actions.show_pane(app, configured.login(app, row.name))
        )

    async def check_all(self, _: Row) -> None:
        names = [row.name for row in self.rows.items]
        await self.app.perform("Checking", lambda a: provider_health.check(a, names, refresh=True))
        await self._list()

    async def drop(self, row: Row) -> None:
        if row.provider is None:
            self.app.say(f"{row.name} is built in.", "yellow")
        elif await self.app.confirm(f"Remove {row.name}?", ["Its own files stay."]):
            await self.app.perform("Removing", lambda app: configured.remove(app, row.name))
            self.app.say(f"Removed {row.name}.")
            await self._list()


def _draw(row: Row) -> Text:
    kind = (row.family or "own harness") if row.provider else "built in"
    health = Text("not checked", "dim")
    if row.health:
        health = Text(health_summary(row.health), "green" if row.health.is_good else "yellow")
    return Text("  ").join([render.cell(row.name, 20, "bold"), render.cell(kind, 12), health])
