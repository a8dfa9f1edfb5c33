"""Checking, reading, applying and landing a fork's work, from any screen."""

from functools import partial

from rich.text import Text

from forkmux.api import reviewing, shipping, working
from forkmux.core import App
from forkmux.core.conversations import resolve
from forkmux.model.changes import stat, summary
from forkmux.model.conversation import Conversation
from forkmux.present import landings, projects
from forkmux.present.work import work_warnings
from forkmux.tui import pages
from forkmux.tui.dialogs import Reader
from forkmux.tui.forms import Field, Form, Values
from forkmux.tui.program import Program
from forkmux.workflows.browse import work
from forkmux.workflows.ship import message
from forkmux.workflows.ship.land import Landed
from forkmux.workflows.ship.request import LandRequest

_COMMIT, _PUSH, _PULL_REQUEST, _DRAFT = "only commit", "push", "pull request", "draft PR"
_SKIP = "skip them"


async def diff(program: Program, fork: Conversation) -> None:
    lines = await program.perform(f"Reading the work of {fork.name}", partial(pages.diff, fork))
    await program.keyboard.open(lambda: Reader(f"The work of {fork.name}", lines))


async def apply(program: Program, fork: Conversation, undo_key: str) -> None:
    found = await program.perform("Looking", lambda a: reviewing.diff(fork.id, patch=False, call=a))
    if not found.files:
        program.say(f"{fork.name} has no work that its parent lacks.", "yellow")
        return
    question = f"Apply the work of {fork.name} ({summary(found.files)}) to its parent?"
    if await program.confirm(question, [*work_warnings(found), *stat(found.files)]):
        applied = await program.perform(
            f"Applying {fork.name}", lambda a: reviewing.apply(fork.id, timeout=None, call=a)
        )
        program.say(f"Applied {summary(applied.files)}. {undo_key} undoes it.")


async def check(program: Program, conversation: Conversation) -> None:
    """Run its check. The log of one that fails opens."""
    name, key = conversation.name, conversation.id
    done = await program.perform(
        f"Checking {name}", lambda app: working.check(key, timeout=None, call=app)
    )
    words, style = projects.verdict(done._replace(stale=False))
    program.say(f"The check of {name} {words}.", style)
    if not done.passed:
        await _read_log(program, name, await program.read(lambda app: pages.check_log(done)))


async def check_log(program: Program, conversation: Conversation) -> None:
    lines = await program.perform("Looking", partial(pages.last_check, conversation))
    await _read_log(program, conversation.name, lines)


async def _read_log(program: Program, name: str, lines: list[Text]) -> None:
    title = f"The check of {name}"
    await program.keyboard.open(lambda: Reader(title, lines, wrap=True, at_end=True))


async def land(program: Program, conversation: Conversation) -> bool:
    """Ask for the message and the branch, and land its work. True if it landed."""
    with program.keyboard.held():
        fork, text = await program.perform("Looking", partial(_proposed, conversation))
    earlier, start = fork.landing, fork.worktree and fork.worktree.start
    is_continued = earlier and not (fork.pull_request and fork.pull_request.state == "merged")
    branch = earlier.branch if earlier and is_continued else "the fork's name"
    onto = "as last time" if earlier else "its base" if start else "the parent's branch"
    fields = [
        Field("Message", text, "default: made from its task", lines=10, at_first_line=True),
        Field("Branch", placeholder=f"default: {branch}"),
        Field("Onto", placeholder=f"default: {onto}"),
        Field("Then", choices=[_COMMIT, _PUSH, _PULL_REQUEST, _DRAFT]),
        Field("Git hooks", choices=["run them", _SKIP]),
    ]
    about = "It becomes one commit on a clean branch. You are asked before a push."
    form = Form(f"Land {fork.name}", "land", f"Landing {fork.name}", fields, about)
    if not (landed := await form.fill(program, partial(_land, fork))):
        return False
    told = landings.landed_lines(landed, with_files=False)
    first, *rest = (line for line in told if isinstance(line, str))  # the others name flags
    program.say(first, "green" if landed.is_new else "yellow")
    if rest:
        await program.inform(first, rest)
    return landed.is_new or landed.was_pushed or landed.was_proposed


def _proposed(conversation: Conversation, app: App) -> tuple[Conversation, str]:
    """The fork whose worktree it is, and the message that `land` would offer."""
    checkouts = work.checkouts_for(app, resolve(app, conversation.id).conversation)
    fork = checkouts.conversation
    turns = work.turns_since_landing(app, resolve(app, fork.id))
    default = message.default(checkouts, turns, is_first=fork.landing is None)
    return fork, (message.saved(checkouts) or default).strip()


def _land(fork: Conversation, values: Values, app: App) -> Landed:
    text, then = values["Message"].strip(), values["Then"]
    request = LandRequest(
        branch=values["Branch"].strip() or None,
        onto=values["Onto"].strip() or None,
        message=f"{text}\n" if text else None,
        push=then != _COMMIT,
        pull_request=then in (_PULL_REQUEST, _DRAFT),
        draft=then == _DRAFT,
        verify=values["Git hooks"] != _SKIP,
    )
    return shipping.carry_out(app, fork.id, request, yes=False, confirm=app.call.ask)
