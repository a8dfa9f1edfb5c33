"""forklane's workspaces and providers. Entries may be a list, or a map by name."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from forkmux.agents import command_line, provider as providers
from forkmux.core import App
from forkmux.model import ForkmuxError, NamedTuple, names, one_line
from forkmux.model.providers import Provider
from forkmux.model.secrets import mask
from forkmux.store.config import Workspace
from forkmux.workflows.install.importing.source import Source, is_text

_COMMANDS = ("argv", "resume", "login")


class Places(NamedTuple):
    workspaces: Mapping[str, Workspace] = {}
    labels: Mapping[str, str] = {}
    scan_paths: tuple[str, ...] = ()


def folder(app: App) -> Path:
    if given := app.environ.get("FORKLANE_CONFIG_DIR") or app.environ.get("CMUX_CONFIG_DIR"):
        return Path(given).expanduser()
    places = [Path.home() / ".config" / name for name in ("forklane", "cmux")]
    return next((place for place in places if any(place.glob("*.json"))), places[0])


def read_places(source: Source) -> Places:
    data = source.load() or {}
    if isinstance(data, list):
        data = {"workspaces": data}
    if not isinstance(data, dict):
        raise ForkmuxError(f"{source.path} is not an object.", "Check that it is forklane's.")
    source.expect_only(data, ("workspaces", "scan_paths", "descriptions", "aliases"))
    workspaces = dict(_workspaces(source, data.get("workspaces")))
    for alias, name in _aliases(source, data.get("aliases"), workspaces):
        aliases = dict.fromkeys([*workspaces[name].aliases, alias])
        workspaces[name] = workspaces[name]._replace(aliases=tuple(aliases))
    described = _mapping(source, data.get("descriptions"), "descriptions")
    labels = {key: text for key in described if (text := source.text(described, key, "the labels"))}
    return Places(workspaces, labels, _texts(source, data.get("scan_paths"), "`scan_paths`"))


def read_providers(source: Source) -> dict[str, Provider]:
    data = source.load()
    if isinstance(data, dict) and "providers" in data:
        source.expect_only(data, ["providers"])
        data = data["providers"]
    found = {}
    for name, entry in _entries(source, data, "provider"):
        fields = {key.replace("-", "_"): value for key, value in entry.items()}
        source.expect_only(fields, ("name", *Provider._fields))
        for key in _COMMANDS:
            if isinstance(words := fields.get(key), list):
                fields[key] = shlex.join(map(str, words))
        values: Any = {key: source.text(fields, key, name) for key in Provider._fields}
        values["family"] = values["family"] and values["family"].strip().lower()
        if problem := _problem_with(name, provider := Provider(**values)):
            source.remark(f"the provider {name} is left out. {problem}")
        else:
            found[name] = _with_adapter(source, name, provider)
    return found


def _with_adapter(source: Source, name: str, provider: Provider) -> Provider:
    """forklane gave each agent its prompt by a flag. Here, that would turn its adapter off."""
    known = providers.known_spec(name, provider)
    if provider.family or not provider.prompt_flag or not known or not known.adapter:
        return provider
    why = f"the {known.title} adapter needs none"
    source.remark(f"the prompt flag of {name} is left out, as {why}.")
    return provider._replace(prompt_flag=None)


def _problem_with(name: str, provider: Provider) -> str | None:
    if not provider.argv:
        return "It has no `argv`."
    try:
        spec = providers.spec_of(name, provider)
        for command in filter(None, [provider.argv, provider.resume, provider.login]):
            if objection := providers.objection(name, command_line.parse(command, name), spec):
                raise objection
    except ForkmuxError as error:
        return f"{error.cause} {error.hint}"
    return None


def _workspaces(source: Source, data: object) -> Iterator[tuple[str, Workspace]]:
    for name, entry in _entries(source, data, "workspace"):
        source.expect_only(entry, ("name", "cwd", "command", "description", "aliases"))
        wanted = ("cwd", "command", "description")
        cwd, command, text = (source.text(entry, field, name) for field in wanted)
        aliases = _texts(source, entry.get("aliases"), f"`aliases` of {name}")
        if command and mask(command).secrets:
            source.remark(f"the command of {name} seems to hold a key, so it is left out.")
            command = None
        if cwd:
            yield name, Workspace(cwd, command, text or "", aliases)
        else:
            source.remark(f"the workspace {name} has no `cwd`, so it is left out.")


def _entries(source: Source, data: object, noun: str) -> Iterator[tuple[str, dict[str, Any]]]:
    pairs: list[tuple[Any, Any]]
    if isinstance(data, list):
        pairs = [(entry.get("name") if isinstance(entry, dict) else None, entry) for entry in data]
    else:
        pairs = list(_mapping(source, data, f"{noun}s").items())
    seen = set()
    for number, (name, entry) in enumerate(pairs, 1):
        try:
            if not isinstance(name, str) or not isinstance(entry, dict):
                label = one_line(name, 40) if isinstance(name, str) else number
                what = f"the {noun} {label}"
                source.remark(f"{what} is not an object with a name, so it is left out.")
            elif names.checked(name) in seen:
                source.remark(f"a second {noun} called {name} is left out.")
            else:
                seen.add(name)
                yield name, entry
        except ForkmuxError as error:
            source.remark(f"a {noun} is left out. {error.cause}")


def _aliases(
    source: Source, data: object, workspaces: Mapping[str, Workspace]
) -> Iterator[tuple[str, str]]:
    """Each alias with its workspace, from a map in either direction."""
    for key, value in _mapping(source, data, "aliases").items():
        if isinstance(value, str) and value in workspaces:
            yield key, value
        elif key in workspaces:
            yield from ((alias, key) for alias in _texts(source, value, f"`aliases` of {key}"))
        else:
            source.remark(f"the alias {one_line(key, 40)} names no workspace, so it is left out.")


def _mapping(source: Source, value: object, key: str) -> dict[str, Any]:
    if value and not isinstance(value, dict):
        source.remark(f"`{key}` is not an object, so it is left out.")
    return value if isinstance(value, dict) else {}


def _texts(source: Source, value: object, label: str) -> tuple[str, ...]:
    if value is None:
        return ()
    items = value if isinstance(value, list) else [value]
    if not all(map(is_text, items)):
        source.remark(f"{label} holds something other than text, which is left out.")
    return tuple(item for item in items if is_text(item) and item.strip())
