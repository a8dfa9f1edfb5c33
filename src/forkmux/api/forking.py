"""Opening a fork."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict, Unpack

from forkmux.api.serving import Caller, serving
from forkmux.core import App
from forkmux.model import UsageError
from forkmux.model.conversation import Context, Permission, Place
from forkmux.model.layout import Split
from forkmux.present import shapes
from forkmux.workflows.fork import fork as workflow
from forkmux.workflows.fork.request import BRANCH, CHILD, FORK, ForkRequest

_PRESETS = {"child": CHILD, "branch": BRANCH, "fork": FORK}
_CHOICES: dict[str, Mapping[str, Any]] = {
    "kind": _PRESETS,
    "context": {context.value: context for context in Context},
    "files": {"now": False, "then": True},
    "mode": {mode.word: mode for mode in Permission},
    "place": {place.value: place for place in Place},
    "split": {"horizontal": Split.SIDE_BY_SIDE, "vertical": Split.STACKED},
}


class ForkOptions(TypedDict, total=False):
    """The options of every fork. None is the same as leaving one out."""

    kind: Literal["child", "branch", "fork"] | None  # the verb whose defaults apply
    prompt: str | None
    excerpt: str | None
    command: str | None
    session: str | None
    agent: str | None
    model: str | None
    context: Literal["history", "brief", "none"] | None
    at: int | None
    files: Literal["now", "then"] | None
    summarize: str | None
    bypass: bool | None
    mode: Literal["read-only", "ask", "edit", "bypass"] | None
    name: str | None
    place: Literal["pane", "window", "session"] | None
    split: Literal["horizontal", "vertical"] | None
    tied: bool | None
    main_pid: int | None
    worktree: bool | None
    lane: str | Sequence[str] | None
    host: str | None  # a host's name, "auto" or "local"


def fork(
    ref: str | None = None, *, call: Caller = None, **options: Unpack[ForkOptions]
) -> shapes.Conversation:
    """Fork a conversation, by default into a worktree and a tmux session of its own.

    It returns once the fork is open, and does not wait for an answer to `prompt`.
    """
    with serving(call) as app:
        return _result(app, workflow.fork(app, request(ref, options)))


def new(
    *,
    base: str | None = None,
    pr: int | None = None,
    yes: bool = False,
    call: Caller = None,
    **options: Unpack[ForkOptions],
) -> shapes.Conversation:
    """Start an agent with no parent conversation, in a worktree of the caller's repository.

    A pull request from another repository raises NeedsUser, unless `yes` is set.
    """
    from forkmux.workflows.fork.new import with_start

    with serving(call) as app:
        wanted = with_start(app, request(None, options), base, pr, yes=yes)
        return _result(app, workflow.fork(app, wanted))


def _result(app: App, forked: workflow.Forked) -> shapes.Conversation:
    if forked.hint:
        app.notice(forked.hint)
    return shapes.conversation(forked.state)


def carry_out(wanted: ForkRequest, call: Caller) -> workflow.Forked:
    """For the verbs, which add to the request and tell more of the result."""
    with serving(call) as app:
        return workflow.fork(app, wanted)


def request(ref: str | None, options: ForkOptions) -> ForkRequest:
    if unknown := options.keys() - ForkOptions.__optional_keys__:
        raise UsageError(f"A fork has no option {min(unknown)}.", "See docs/python.md.")
    given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    for key in given.keys() & _CHOICES.keys():
        given[key] = choice(key, given[key])
    if "main_pid" in given:
        given.setdefault("tied", True)
    if given.pop("files", False):
        given["files_then"] = True
        given.setdefault("worktree", True)
    if "lane" in given:
        given["lane"] = _lane(given["lane"])
    if given.get("host") == "local":
        del given["host"]
    if given.get("host") == "":
        raise UsageError("--host is empty.", "Name a host; `forkmux host list` lists them.")
    preset: ForkRequest = given.pop("kind", FORK)
    return preset._replace(source=ref, **given)


def choice(option: str, word: str) -> Any:
    if word not in (choices := _CHOICES[option]):
        raise UsageError(f"There is no {option} {word!r}.", f"Give {' or '.join(choices)}.")
    return choices[word]


def _lane(paths: str | Sequence[str]) -> tuple[str, ...]:
    from forkmux.model import lanes

    if isinstance(paths, str):
        return lanes.parse(paths)
    return lanes.parse(",".join(paths)) if paths else ()
