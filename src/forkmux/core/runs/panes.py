"""Opening a supervised pane in the right place, and closing only our own."""

import marshal
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from forkmux.agents import registry
from forkmux.core import App, accounts
from forkmux.model import Environ, ForkmuxError, NamedTuple, layout, names, printable
from forkmux.model.conversation import Place
from forkmux.system import files, paths, processes, programs, tmux, waiting
from forkmux.system.tmux import Pane, Server, TmuxError

START_TIMEOUT = 90  # seconds for an agent to get as far as its input box
_FIRST_MOMENT = 0.4  # a program that cannot be observed has started if it lasts this long
_LAST_LINES = 15
_PLACING_TRIES = 3  # the pane or session that was chosen may close before tmux is asked
_DETACHED_SIZE = ("-x", "161", "-y", "49")  # four quadrants of 80x24
# With `exit-unattached`, a server that nobody is attached to would end as soon as we have started
# it. So that option is put off until somebody attaches.
_WOULD_EXIT = "#{&&:#{exit-unattached},#{==:#{S:#{?session_attached,1,}},}}"
_AWAIT_ATTACH = (
    "set-option -s exit-unattached off ; set-hook -g client-session-changed[7302] "
    "'set-option -s exit-unattached on ; set-hook -gu client-session-changed[7302]'"
)
# These decide which database and config the supervisor's exit handler opens.
OUR_PLACES = ("HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "FORKMUX_CONFIG_DIR")


class PaneCommand(NamedTuple):
    """What a supervisor runs. Processes are named by their identity."""

    argv: Sequence[str]
    env: Environ
    cwd: str
    tie: str | None = None  # it ends when this process ends
    root: str | None = None  # it is tidied away when the user leaves this process
    # Closing its pane ends all that it started. If not, it only gets SIGHUP, as in any other pane.
    swept: bool = False


class Placement(NamedTuple):
    """Where a pane should open."""

    place: Place
    title: str  # for a new window
    session: str  # the name of a new session; for a pane or window with no anchor, one to share
    anchor: Pane | None = None  # open beside this
    split: layout.Split | None = None
    siblings: Collection[str] = ()  # the runs whose panes may be split, besides the anchor


def server_for(app: App, placement: Placement) -> Server:
    return placement.anchor.server if placement.anchor else app.tmux


def launch_file(run_id: str) -> Path:
    return paths.state_dir("launch") / run_id


def open_program(app: App, argv: Sequence[str], env: Environ, cwd: str, session: str) -> Pane:
    """Start a program in a new tmux session, with exactly this environment and no conversation."""
    placement = Placement(Place.SESSION, os.path.basename(argv[0]), session)
    return open_pane(app, files.new_id(), PaneCommand(argv, env, cwd), placement)


def open_pane(app: App, run_id: str, command: PaneCommand, placement: Placement) -> Pane:
    if not os.path.isdir(command.cwd):
        cause = f"The folder {command.cwd} is gone."
        raise ForkmuxError(cause, "Bring it back, and try again.")
    path = launch_file(run_id)
    files.write(path, marshal.dumps(_launch(app, run_id, command)))
    argv = programs.supervisor(path)
    server = server_for(app, placement)
    try:
        pane = _create(app, server, placement, argv, command.cwd)
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    if not pane.takes_title:  # some agents tell only there which conversation they have loaded
        with suppress(TmuxError):  # it has ended already
            server.call("set-option", "-p", "-t", pane.id, "allow-set-title", "on")
    return pane


def record(app: App, run_id: str, pane: Pane | None) -> None:
    """Write down where a run is. A supervisor that is gone already gets a name that fits none."""
    supervisor = processes.find(pane.pid) if pane else None
    where = {"session": pane.session_name, "pane": pane.id} if pane else {}
    app.runs.update(run_id, **where, supervisor=supervisor.identity if supervisor else "0")


def is_over(supervisor: processes.Process | None) -> bool:
    """Whether a supervisor has finished with its program."""
    now = supervisor and processes.identified(supervisor.identity)
    return not now or "forkmux.runtime.epilogue" in now.argv


def await_launch(supervisor: processes.Process | None, run_id: str) -> None:
    waiting.until(lambda: is_over(supervisor) or not launch_file(run_id).exists(), START_TIMEOUT)


def await_first_moment(supervisor: processes.Process | None) -> None:
    """Give a program that cannot be observed, and has just been launched, the time to fail."""

    def has_program() -> bool:
        return supervisor is not None and bool(processes.Table().children(supervisor.pid))

    if not waiting.until(lambda: is_over(supervisor), _FIRST_MOMENT):
        # On a busy machine, the supervisor itself can take longer than that.
        waiting.until(lambda: has_program() or is_over(supervisor), START_TIMEOUT)


def last_lines(app: App, pane: Pane, count: int = _LAST_LINES, *, blank_too: bool = False) -> str:
    """What a pane shows, fit to be stored and printed."""
    from forkmux.model.secrets import in_variables, mask

    text = pane.capture(history=True).rstrip()[-20_000:]
    text = mask(printable(text), in_variables([app.call.environ])).text
    lines = [line.rstrip() for line in text.splitlines()]
    lines = [line for line in lines if line or blank_too]
    return "\n".join(line[:500] for line in lines[-count:])


def close(server: Server, run_id: str) -> None:
    """Kill the pane that carries this run's tag, if there is one."""
    for pane in server.panes():
        if pane.run == run_id:
            with suppress(TmuxError):  # it closed by itself meanwhile
                server.call("kill-pane", "-t", pane.id)
    launch_file(run_id).unlink(missing_ok=True)


def _launch(app: App, run_id: str, command: PaneCommand) -> dict[str, object]:
    env = {k: v for k, v in command.env.items() if k not in ("COLUMNS", "LINES", "OLDPWD")}
    env = {k: v for k, v in env.items() if not k.startswith(registry.COMMAND)}
    elsewhere = {k: v for k, v in env.items() if k not in OUR_PLACES}
    return {
        "argv": list(command.argv),
        "env": {**env, "PWD": command.cwd},
        "cwd": command.cwd,
        "tie": command.tie,
        "root": command.root,
        "swept": command.swept,
        "spare": app.config.spare,
        "own_env": elsewhere
        | {k: app.call.environ[k] for k in ("PATH", *OUR_PLACES) if k in app.call.environ},
        "epilogue": programs.own("forkmux.runtime.epilogue", run_id),
        "root_ended": programs.own("forkmux.runtime.root_ended", run_id),
    }


def _create(app: App, server: Server, placement: Placement, argv: list[str], cwd: str) -> Pane:
    environ = accounts.for_tmux_server(app)

    def create(command: Sequence[str], after: Sequence[Sequence[str]] = ()) -> Pane:
        return server.create(command, argv, after=after, env=environ, cwd=cwd)

    def new_session() -> Pane:
        name = names.unique(tmux.label(placement.session), server.sessions())
        command = ["new-session", "-d", "-s", name, *title, *_DETACHED_SIZE]
        return create(command, _after_new_session(name))

    def beside(around: list[Pane]) -> Pane:
        if placement.place is Place.PANE:
            obstacle = "There is no room for another pane"
            try:
                if split := _split(around, placement):
                    return create(split)
            except TmuxError as error:
                if "floating" in error.complaint:
                    obstacle = "This tmux cannot split a floating pane"
                elif "no space" not in error.complaint:
                    raise
            app.notice(f"{obstacle}, so it opens in a new window.")
        return create(["new-window", "-d", "-t", f"{around[0].session}:", *title])

    title = ["-n", tmux.label(placement.title)]
    for _ in range(_PLACING_TRIES):
        if placement.place is Place.SESSION or not (around := _neighbourhood(server, placement)):
            break
        try:
            return beside(around)
        except TmuxError as error:
            if not error.target_is_gone:
                raise
    try:
        return new_session()
    except TmuxError as error:
        # We started the server, and tmux.conf made a session of that name. Or we reached one that
        # was just leaving, as its last pane had closed.
        if not error.complaint.startswith(("duplicate session", "server exited unexpectedly")):
            raise
        return new_session()


def _after_new_session(name: str) -> list[list[str]]:
    # Without a target these would act on the session that the command was typed in.
    target = ["-t", f"={name}:"]
    return [
        # The user's tmux.conf could otherwise end a session that nobody has attached to yet.
        ["set-option", *target, "destroy-unattached", "off"],
        ["if-shell", "-F", *target, _WOULD_EXIT, _AWAIT_ATTACH],
        # tmux 3.2 makes the first window 80x24, whatever it is asked. Resizing also pins the size.
        ["resize-window", *target, *_DETACHED_SIZE],
        ["set-option", "-wu", *target, "window-size"],
    ]


def _split(around: list[Pane], placement: Placement) -> list[str] | None:
    own = placement.anchor and placement.anchor.id
    relatives = {
        pane.id: pane for pane in around if pane.id == own or pane.run in placement.siblings
    }
    for member in {pane.window: pane for pane in relatives.values()}.values():
        cells = [cell for cell in layout.cells(member.layout) if cell.pane in relatives]
        if not cells:  # the layout is in a form that we do not know
            pane = relatives.get(own or "", member)
            cells = [layout.Cell(pane.id, pane.width, pane.height, 0, 0)]
        if choice := layout.choose_split(cells, placement.split):
            way = "-h" if choice[1] is layout.Split.SIDE_BY_SIDE else "-v"
            # Without -Z a zoom is lost, and with it a window that had none gets one. With no size
            # tmux halves the pane, while 3.7 takes "50%" of a zoomed one to be half the window.
            return ["split-window", "-dZ" if member.zoomed else "-d", way, "-t", choice[0]]
    return None


def _neighbourhood(server: Server, placement: Placement) -> list[Pane]:
    """The panes of the anchor's window as they are now, or else those of the shared session."""
    if anchor := placement.anchor:
        around = server.panes(anchor.id)
        if any((pane.id, pane.pid) == (anchor.id, anchor.pid) for pane in around):
            return around
    spellings = (placement.session, tmux.label(placement.session))  # the user's own may be any name
    return [pane for pane in server.panes() if pane.session_name in spellings]
