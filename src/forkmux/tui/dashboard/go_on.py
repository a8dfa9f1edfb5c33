"""The dashboard's action for going on in another agent, or on another machine."""

from forkmux.core import App
from forkmux.core.conversations import resolve_work
from forkmux.model import ForkmuxError, UsageError
from forkmux.model.hosts import LOCAL
from forkmux.present.go_on import continuations
from forkmux.tui.dashboard.screen import Dashboard
from forkmux.tui.fork_form import HERE, MODES
from forkmux.tui.forms import Field, Form, Values
from forkmux.workflows.go_on import choosing
from forkmux.workflows.go_on.request import Continued, ContinueRequest

_ABOUT = "It takes this one's place. The conversation goes to that vendor, and spends there."


async def go_on(dashboard: Dashboard) -> None:
    old = dashboard.conversation()
    own_machine = old.host or HERE
    machines = list(dict.fromkeys([own_machine, HERE, *dashboard.config.hosts]))

    def carry_out(values: Values, app: App) -> Continued:
        prompt = values["Message"] if values["Message"].strip() else None
        machine = values.get("Host", own_machine)
        if (values["Agent"], machine) == (old.agent, own_machine):
            cause = f"{old.name} runs in {old.agent} on {machine} already."
            raise UsageError(cause, "Choose another agent or another host.")
        host = LOCAL if machine == HERE else machine
        mode = MODES.get(values["Mode"])
        request = ContinueRequest(values["Agent"], mode=mode, prompt=prompt, timeout=0, host=host)
        return choosing.go_on(app, resolve_work(app, old.id), request)

    agents = await dashboard.perform(
        "Looking", lambda app: choosing.others_installed(app, old.agent)
    )
    if len(machines) > 1:
        agents.append(old.agent)
    if not agents:
        raise ForkmuxError("No other agent is installed.", "Install one, or add a provider.")
    fields = [Field("Agent", choices=agents), Field("Message", placeholder="optional")]
    fields.append(Field("Mode", choices=["inherit", *MODES]))
    title = f"Continue {old.name} in another agent"
    if len(machines) > 1:
        fields.insert(1, Field("Host", choices=machines))
        title += ", or on another machine"
    form = Form(title, "continue", "Starting", fields, _ABOUT)
    if continued := await form.fill(dashboard, carry_out):
        dashboard.select(continued.state.conversation.id)
        dashboard.say(continuations.done(continued))
