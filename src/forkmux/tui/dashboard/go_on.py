"""The dashboard's action for going on in another agent."""

from forkmux.core import App
from forkmux.core.conversations import resolve_work
from forkmux.model import ForkmuxError
from forkmux.present.go_on import continuations
from forkmux.tui.dashboard.screen import Dashboard
from forkmux.tui.forms import Field, Form, Values
from forkmux.workflows.go_on import choosing
from forkmux.workflows.go_on.request import Continued, ContinueRequest

_ABOUT = "It takes this one's place. The conversation goes to that vendor, and spends there."


async def go_on(dashboard: Dashboard) -> None:
    old = dashboard.conversation()

    def carry_out(values: Values, app: App) -> Continued:
        prompt = values["Message"] if values["Message"].strip() else None
        request = ContinueRequest(values["Agent"], prompt=prompt, timeout=0)
        return choosing.go_on(app, resolve_work(app, old.id), request)

    agents = await dashboard.perform(
        "Looking", lambda app: choosing.others_installed(app, old.agent)
    )
    if not agents:
        raise ForkmuxError("No other agent is installed.", "Install one, or add a provider.")
    fields = [Field("Agent", choices=agents), Field("Message", placeholder="optional")]
    form = Form(f"Continue {old.name} in another agent", "continue", "Starting", fields, _ABOUT)
    if continued := await form.fill(dashboard, carry_out):
        dashboard.select(continued.state.conversation.id)
        dashboard.say(continuations.done(continued))
