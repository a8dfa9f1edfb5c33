"""The timeline's rows, and the page for each."""

from rich.text import Text

from forkmux.core import App
from forkmux.model import NamedTuple, clipped, one_line
from forkmux.model.changes import summary
from forkmux.model.forkmux_words import shown
from forkmux.present.go_back import log as logged
from forkmux.tui import render
from forkmux.workflows.go_back import log

_LONGEST_PROMPT, _LONGEST_ANSWER = 600, 400  # characters above a diff


class Row(NamedTuple):
    number: int
    entry: log.Entry | None  # None for the start, before the first turn


def row(one: Row, width: int) -> Text:
    if one.entry is None:
        return Text(f"{0:>3}  {'':6} the start", "dim")
    files, changes = one.entry.files, one.entry.changes
    facts = Text("gap" if changes is None else "", "dim")
    if changes:
        facts = render.styled(logged.sizes(changes))
    if changes and files.doubt:
        facts = Text.assemble(("? ", "yellow"), facts)
    start = Text.assemble(
        (f"{one.number:>3}", "yellow"), (f"  {logged.when(files.turn.started):6} ", "dim")
    )
    room = width - start.cell_len - facts.cell_len - 1
    prompt = render.cell(
        one_line(shown(files.turn.prompt), 300), room, "dim" * bool(files.inherited_from)
    )
    return Text.assemble(start, prompt, " ", facts)


def title(one: Row) -> Text:
    if one.entry is None:
        return Text("The start", "bold")
    owner, changes = one.entry.files.inherited_from, one.entry.changes
    facts = [f"from {one_line(owner, 40)}" if owner else "", summary(changes) if changes else ""]
    return Text.assemble((f"Turn {one.number}", "bold"), *(f"  {f}" for f in facts if f))


def page(found: log.Log, one: Row, app: App, *, whole: bool = False) -> list[Text]:
    """With `whole`, the prompt and the answer are not shortened."""
    if one.entry is None:
        return render.prose("The files and the conversation as they were before the first turn.")
    files, changes, users_own = one.entry
    lines = []
    told = (
        ("Prompt", shown(files.turn.prompt), _LONGEST_PROMPT),
        ("Answer", files.turn.answer, _LONGEST_ANSWER),
    )
    for label, text, longest in told:
        if text.strip():
            first, *rest = render.prose(text.strip() if whole else clipped(text.strip(), longest))
            lines += [Text.assemble((f"{label}  ", "cyan"), first), *rest]
    remarks = [logged.remark(files), found.hint if changes is None else None]
    if users_own:
        remarks.append(f"Edited before it, between turns: {logged.names(users_own, 200)}")
    lines += [line for said in remarks if said for line in render.prose(said, "yellow")]
    if changes is None:
        return lines
    patch = log.diff_of(app, found.state, files).patch() if changes else ""
    return [
        *lines,
        Text(),
        *(render.patch(patch) if patch else [Text("It changed no file.", "dim")]),
    ]
