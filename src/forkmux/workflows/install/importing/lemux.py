"""lemux's tree of Claude Code conversations."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from forkmux.agents import Agent, Handle, claude
from forkmux.core import App
from forkmux.core.conversations import tracking, transcripts
from forkmux.model import ForkmuxError, UsageError, counted, few, names, one_line
from forkmux.model.conversation import Conversation, Kind, Tree
from forkmux.store import database
from forkmux.workflows.install.importing.source import Source

_USED = ("id", "parent", "name", "excerpt", "question", "dir", "created")
# Stale by now, or worked out afresh by the tree's preview.
_IGNORED = ("window", "pane", "lines", "diverge")


def tree_file(app: App) -> Path:
    return Path(app.environ.get("LEMUX_DIR") or "~/.lemux", "tree.json").expanduser()


def new_conversations(app: App, source: Source) -> list[Conversation]:
    """Those that forkmux does not have yet, each parent before its children."""
    agent = app.agents.get(claude.SPEC.name, app.environ)
    nodes = _rooted(source, {node.id: node for node in _read(source, agent)})
    tree = Tree(nodes.values())
    ordered = [node for root in tree.roots() for node in tree.subtree(root)]
    with_history = {node.id for node in ordered if agent.history.has(Handle(node.id, node.cwd))}
    # One with no history is kept only to hold its branches together.
    needed = set(with_history)
    for node in reversed(ordered):
        if node.id in needed and node.parent:
            needed.add(node.parent)

    ids: dict[str | None, str | None] = {None: None}
    taken, new, gone = app.conversations.names(), [], []
    for node in ordered:
        ids[node.id] = own_id = tracking.derived_id(node.id)
        if known := app.conversations.with_agent_id(node.id):
            ids[node.id] = known.id
        elif app.conversations.get(own_id, deleted=True):
            continue
        elif node.id not in needed:
            gone.append(node.name)
        else:
            taken.add(name := names.unique(node.name, taken))
            # A root is the user's own. Nor may one without history ever reopen as a blank one.
            owned = node.parent is not None and node.id in with_history
            new.append(node._replace(id=own_id, name=name, parent=ids[node.parent], owned=owned))
    if gone:
        count = counted(len(gone), "conversation")
        source.remark(f"left out {count} whose history {agent.spec.title} lacks: {few(gone)}.")
    return new


def adopt(app: App, conversations: list[Conversation]) -> None:
    if not conversations:
        return
    agent = app.agents.get(claude.SPEC.name, app.environ)
    rows = [_with_settings(agent, conversation) for conversation in conversations]
    with database.transaction(app.database):
        taken = app.conversations.names()
        for row in rows:
            if not app.conversations.get(row.id, deleted=True):  # another import was quicker
                taken.add(name := names.unique(row.name, taken))
                app.conversations.add(row._replace(name=name))
    for row in rows:
        transcripts.try_to_save(app, row, agent)


def _with_settings(agent: Agent, conversation: Conversation) -> Conversation:
    with suppress(ForkmuxError):  # no history, so it opens with the agent's defaults
        handle = Handle(conversation.agent_id or "", conversation.cwd)
        settings = agent.settings.current(handle, None)
        return conversation._replace(settings=tracking.storable(settings))
    return conversation


def _read(source: Source, agent: Agent) -> Iterator[Conversation]:
    """With lemux's ids in place of ours."""
    entries = source.load()
    if entries is not None and not isinstance(entries, list):
        raise ForkmuxError(f"{source.path} is not a list.", "Check that it is lemux's tree.json.")
    seen = set()
    for number, entry in enumerate(entries or [], 1):
        key = entry.get("id") if isinstance(entry, dict) else None
        if not isinstance(key, str) or not re.fullmatch(r"\w[\w-]{0,99}", key):
            source.remark(f"entry {number} has no usable `id`, so it is left out.")
        elif key in seen:
            source.remark(f"entry {number} repeats the id {key}, so it is left out.")
        else:
            seen.add(key)
            source.expect_only(entry, _USED + _IGNORED)
            yield _conversation(source, agent, key, entry)


def _conversation(source: Source, agent: Agent, key: str, entry: Mapping[str, Any]) -> Conversation:
    fields = ("parent", "name", "excerpt", "question", "dir")
    parent, name, excerpt, question, folder = (source.text(entry, field, key) for field in fields)
    if folder is None:
        folder = handle.cwd if (handle := agent.history.find(key)) else "~"
    cwd = os.path.expanduser(folder)
    return Conversation(
        id=key,
        name=_name(name or "", excerpt or question or os.path.basename(cwd)),
        agent=agent.name,
        agent_id=key,
        cwd=cwd,
        created=_created(source, key, entry.get("created")),
        parent=parent,
        kind=Kind.BRANCH if parent else Kind.ROOT,
        account=agent.account(),
        excerpt=excerpt,
        question=question,
    )


def _name(given: str, about: str) -> str:
    try:
        return names.checked(one_line(given, names.LONGEST_NAME - 10))
    except UsageError:
        return names.name_from(given or about, "branch")


def _created(source: Source, key: str, value: Any) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        for seconds in float(value), float(value) / 1000:
            if 0 <= seconds <= time.time() + 86400:
                return seconds
    source.remark(f"`created` of {key} is not a past epoch time, so it counts as now.")
    return time.time()


def _rooted(source: Source, nodes: dict[str, Conversation]) -> dict[str, Conversation]:
    """One whose parent is missing, or is its own descendant, becomes a root."""
    sound: set[str] = set()
    for key in nodes:
        line = {key}
        while key not in sound and (parent := nodes[key].parent):
            if parent not in nodes or parent in line:
                orphan = nodes[key].name
                source.remark(f"the parent of {orphan} is not there, so it becomes a root.")
                nodes[key] = nodes[key]._replace(parent=None, kind=Kind.ROOT)
                break
            line.add(key := parent)
        sound |= line
    return nodes
