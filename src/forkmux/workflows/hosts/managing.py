"""Adding, listing and removing hosts."""

import re
from collections.abc import Callable, Sequence

from forkmux.core import App
from forkmux.core.call import Question
from forkmux.core.hosts import connection, known, polling, requests
from forkmux.core.project import trust
from forkmux.model import NamedTuple, NeedsUser, UsageError, counted, few
from forkmux.model.hosts import AUTO, LOCAL
from forkmux.store import config, config_editor
from forkmux.store.hosts.tables import Hosts
from forkmux.system import paths
from forkmux.system.ssh.command import Ssh
from forkmux.workflows.hosts import installing

Agree = Callable[[Question], None]  # it raises for no


class Row(NamedTuple):
    name: str
    entry: config.Host
    forks: int
    load: requests.Busy | None  # None if it does not answer


def add(
    app: App, name: str, words: Sequence[str], send_ignored: Sequence[str], agree: Agree
) -> requests.Description:
    """`words` are what would follow `ssh`. For a host that is there, they change only if given."""
    _check_name(name)
    if trust.is_agents_call(app):
        cause = "Only the user can add a host or change one, and an agent ran this command."
        raise NeedsUser(cause, "Have the user run it in a shell of their own.")
    entry = _entry(app, name, words, send_ignored)
    ssh = Ssh(entry.destination or name, entry.ssh_options)
    try:
        host = known.search(app, name, ssh)
        installing.refresh(app, host, agree)
    except known.NotInstalled:
        installing.install(app, name, ssh, agree)
        host = known.search(app, name, ssh)
    _, described = connection.meet(app, host, with_logins=True)
    values = {key: value or None for key, value in entry._asdict().items()}
    config_editor.set_entry(
        paths.config_file(), "hosts", name, values | {"destination": ssh.destination}
    )
    app.reload_config()
    return described


def rows(app: App) -> list[Row]:
    forks = polling.by_host(app.conversations.on_hosts())
    loads = polling.ask_each(app, dict.fromkeys(app.config.hosts, requests.Load()), requests.Busy)
    answered = {name: load for name, load in loads.items() if isinstance(load, requests.Busy)}
    hosts = app.config.hosts.items()
    return [Row(name, one, len(forks.get(name, ())), answered.get(name)) for name, one in hosts]


def remove(app: App, name: str, agree: Agree) -> Row:
    """Nothing on the host changes. Adding it again finds its forks again."""
    ssh, entry = known.ssh_to(app, name), app.config.hosts[name]
    forks = [fork.name for fork in app.conversations.on_hosts() if fork.host == name]
    if forks:
        lines = (
            f"{counted(len(forks), 'fork')} on it will go on, out of reach: {few(forks)}.",
            "You can still apply or delete the work that was last fetched from them.",
        )
        agree(Question(f"Remove {name}?", lines))
    config_editor.remove_entry(paths.config_file(), "hosts", name)
    Hosts(app.database).drop(name)
    ssh.control("stop", app.call.environ)
    app.reload_config()
    return Row(name, entry, len(forks), None)


def _check_name(name: str) -> None:
    if name in (LOCAL, AUTO):
        raise UsageError(f"--host {name} has a meaning of its own.", "Choose another name.")
    if not re.fullmatch(r"\w[\w.-]{0,39}", name):
        hint = "Give a short name first, as in `forkmux host add big me@build.example.com`."
        raise UsageError(f"{name[:100]!r} cannot be the name of a host.", hint)


def _entry(app: App, name: str, words: Sequence[str], send_ignored: Sequence[str]) -> config.Host:
    before = app.config.hosts.get(name) or config.Host()
    entry = before._replace(
        send_ignored=tuple(dict.fromkeys([*before.send_ignored, *send_ignored]))
    )
    if outside := [glob for glob in send_ignored if re.match(r"[/~]|(.*/)?\.\.(/|\Z)", glob)]:
        hint = "Give a path from the top of the repository, such as `config/.env`."
        raise UsageError(f"{outside[0][:100]!r} is outside the repository.", hint)
    if not words:
        return entry
    *options, destination = words
    if not re.fullmatch(r"[^\s-]\S*", destination) or (options and not options[0].startswith("-")):
        hint = "Put the options of ssh after --, and the destination last: `-- -p 2222 me@host`."
        raise UsageError(f"{' '.join(words)[:200]!r} is not a destination of ssh.", hint)
    return entry._replace(destination=destination, ssh_options=tuple(options))
