"""The dashboard's actions for bringing a fork's work home, and tidying up after it."""

from forkmux.core import App
from forkmux.core.conversations import resolve
from forkmux.present import cleaning, removals
from forkmux.tui import flows, shipping
from forkmux.tui.dashboard.screen import Dashboard
from forkmux.workflows.browse.work import looking
from forkmux.workflows.manage import clean as cleaner
from forkmux.workflows.race import pick as picking
from forkmux.workflows.review.hand_back import hand_back as hand_back_fork


async def apply(dashboard: Dashboard) -> None:
    await shipping.apply(dashboard, dashboard.conversation(), dashboard.key("undo"))


async def land(dashboard: Dashboard) -> None:
    await shipping.land(dashboard, dashboard.conversation())


async def pick(dashboard: Dashboard) -> None:
    winner = dashboard.conversation()
    choice = await dashboard.perform("Looking", lambda a: picking.plan(a, resolve(a, winner.id)))
    if not await dashboard.confirm(f"Pick {winner.name}, and apply its work to the parent?"):
        return
    remove = bool(choice.removals) and await dashboard.confirm(
        removals.entrants_question(choice.removals), removals.lines(*choice.removals)
    )

    def carry_out(app: App) -> None:
        with looking(app, app.conversations.all()):
            picking.pick(app, choice, remove_others=remove)

    await dashboard.perform(f"Picking {winner.name}", carry_out)
    dashboard.say(f"Picked {winner.name}. {dashboard.key('undo')} undoes it.")


async def hand_back(dashboard: Dashboard) -> None:
    fork = dashboard.conversation()
    doing = f"Handing back {fork.name}"
    returned = await dashboard.perform(doing, lambda a: hand_back_fork(a, resolve(a, fork.id)))
    verdict = returned.review.verdict() if returned.review else ""
    if returned.delivered:
        dashboard.say(f"Handed back to {returned.parent.name}. {verdict}")
    else:
        dashboard.say(f"The report is in {returned.note}.", "yellow")


async def clean(dashboard: Dashboard) -> None:
    """In every repository, since the dashboard lists them all."""

    def make_plan(app: App) -> cleaner.Cleaning:
        with looking(app, app.conversations.all()):
            return cleaner.plan(app, everywhere=True)

    def carry_out(app: App) -> None:
        with looking(app, app.conversations.all()):
            cleaner.clean(app, plan)

    plan, kept = await flows.with_remarks(dashboard, "Looking", make_plan)
    if not plan.spent:
        await dashboard.inform("There is nothing to clean.", kept)
        return
    question = cleaning.question(plan)
    if await dashboard.confirm(question.text, [*question.lines, *([""] if kept else []), *kept]):
        await dashboard.perform("Cleaning", carry_out)
        dashboard.say(f"Removed {cleaning.total(plan)}. {dashboard.key('undo')} undoes it.")
