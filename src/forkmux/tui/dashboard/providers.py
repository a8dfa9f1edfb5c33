"""The list of providers, with their health."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from forkmux.core.app import App
from forkmux.model.providers import Provider
from forkmux.model.secrets import mask
from forkmux.present.providers import health_summary
from forkmux.tui import flows, forms, looks
from forkmux.tui.dialogs import Dialog
from forkmux.tui.forms import Field, Paper, Values
from forkmux.tui.hints import Hints
from forkmux.tui.pager import Pager
from forkmux.tui.rows import Rows
from forkmux.workflows.providers import provider_health, providers
from forkmux.workflows.providers.providers import Row

# The provider's own fields come in this order too.
_FIELDS = (
    Field("Name"),
    Field("Command", placeholder="default: the name; may begin env NAME=VALUE"),
    Field("Family", placeholder="optional; the adapter for it, such as claude"),
    Field("Resume", placeholder="optional; a command that opens past conversations"),
    Field("Prompt flag", placeholder="optional; takes a first prompt"),
    Field("Login", placeholder="optional; a command that logs in"),
    Field("Auth probe", placeholder="optional; what it shows when logged out"),
)


class Providers(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        *Rows.bindings(),
        Binding("k", "move('up')"),
        Binding("j", "move('down')"),
        Binding("a,N", "add"),
        Binding("l", "login"),
        Binding("h", "check"),
        Binding("d", "remove"),
        Binding("q", "close"),
    ]

    def __init__(self) -> None:
        super().__init__(classes="large")
        self._rows: Rows[Row] = Rows(_row, lambda row: row.name)
        self._details = Pager(id="details", classes="panel")

    def compose(self) -> ComposeResult:
        keys = (("a", "add"), ("l", "log in"), ("h", "check health"), ("d", "remove"))
        parts = [self._rows, self._details, Static(classes="status")]
        yield self.box("Providers", *parts, Hints(*keys, ("escape", "close")))

    def on_mount(self) -> None:
        self.program.begin(self._list())

    def on_moved(self) -> None:
        self._details.show(_details(row) if (row := self._rows.current) else [], wrap=True)

    def action_move(self, way: str) -> None:
        self._rows.move(way)

    def action_add(self) -> None:
        self.program.begin(self._add())

    def action_login(self) -> None:
        if row := self._rows.current:
            doing = f"Opening the login of {row.name}"
            self.program.begin(
                flows.visit(self.program, doing, lambda a: providers.login(a, row.name))
            )

    def action_check(self) -> None:
        self.program.begin(self._check([row.name for row in self._rows.items]))

    def action_remove(self) -> None:
        if row := self._rows.current:
            self.program.begin(self._remove(row))

    async def _list(self, at: str | None = None) -> None:
        rows = await self.program.read(providers.rows)
        self._rows.empty = "No agent is installed, and there is no provider yet."
        self._rows.show(rows, at)
        self.on_moved()

    async def _add(self) -> None:
        def act(app: App, values: Values) -> providers.Added:
            name, argv, *optional = (text.strip() for text in values.values())
            family, resume, prompt_flag, login, auth_probe = (text or None for text in optional)
            provider = Provider(argv or name, family, resume, prompt_flag, login, auth_probe)
            return providers.add(app, name, provider)

        paper = Paper("Add a provider", "try and save", _FIELDS)
        if added := await forms.fill(self.program, paper, "Trying it", act, quiet=True):
            added = await self._offer_login(added)
            self.program.say(f"Added {added.row.name}.")
            await self._list(added.row.name)
            if added.warnings:
                await self.program.inform(f"Added {added.row.name}, with warnings.", added.warnings)

    async def _offer_login(self, added: providers.Added) -> providers.Added:
        name, provider = added.row.name, added.row.provider
        question = provider and providers.login_question(name, provider)
        if not provider or not question:
            return added
        if not await self.program.confirm(question, ["Otherwise it starts logged out."]):
            return added
        chosen = provider._replace(use_login=True)
        return await self.program.perform(
            "Saving", lambda app: providers.add(app, name, chosen, replace=True), quiet=True
        )

    async def _check(self, names: list[str]) -> None:
        await self.program.perform(
            "Checking", lambda a: provider_health.check(a, names, refresh=True)
        )
        await self._list()

    async def _remove(self, row: Row) -> None:
        if row.provider is None:
            self.program.say(f"{row.name} is built in.", "yellow")
        elif await self.program.confirm(f"Remove {row.name}?", ["Its own files stay."]):
            await self.program.perform("Removing", lambda app: providers.remove(app, row.name))
            self.program.say(f"Removed {row.name}.")
            await self._list()


def _row(row: Row, width: int) -> Text:
    health = row.health
    style = "dim" if not health else "green" if health.is_good else "yellow"
    kind = (row.family or "own harness") if row.provider else "built in"
    return Text.assemble(
        (looks.cell(row.name, 20) + "  ", "bold"),
        looks.cell(kind, 12) + "  ",
        (health_summary(health) if health else "not checked", style),
    )


def _details(row: Row) -> list[Text]:
    lines = looks.prose(mask(row.provider.argv).text) if row.provider else []
    if health := row.health:
        lines += looks.prose(f"Checked {looks.when(health.checked)}. {health.detail}", "dim")
    return lines
