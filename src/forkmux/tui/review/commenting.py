"""Writing, keeping and sending comments, asking for an opinion, and marking files as viewed."""

from forkmux.core import App
from forkmux.core.conversations import resolve
from forkmux.model import ForkmuxError, counted
from forkmux.model.conversation import Delivery
from forkmux.model.diff.following import Place
from forkmux.model.review.comments import Placed, Side, Stage
from forkmux.present import messages
from forkmux.tui.forms import Field, Form, Values
from forkmux.tui.review.items import Remark
from forkmux.tui.review.screen import ReviewScreen
from forkmux.workflows.review import changesets, comments, viewing


def enter(screen: ReviewScreen) -> None:
    if screen.diff.is_active:
        comment(screen)
    else:
        screen.focus_diff()


def select(screen: ReviewScreen) -> None:
    screen.focus_diff()
    diff = screen.diff
    diff.anchor_place = diff.cursor if diff.anchor_place is None and diff.items else None
    diff.refresh()


def comment(screen: ReviewScreen) -> None:
    diff = screen.diff
    if (entry := screen.entry) is None:
        comment_on_all(screen)
    elif (placed := _under_cursor(screen)) and diff.anchor_place is None:
        screen.comment_box.open(placed)
    elif not diff.is_active or not diff.selected_lines():
        _begin(screen, Place(entry.path, 0, 0), Side.NEW, [])
    else:
        side, numbered = _selected(screen)
        place = Place(entry.path, min(numbered), max(numbered))
        if len(numbered) < place.last - place.first + 1:  # the range goes over hidden lines
            lines = _lines_of(screen, side)
            numbered = dict(enumerate(lines[place.first - 1 : place.last]))
        _begin(screen, place, side, list(numbered.values()))


def _selected(screen: ReviewScreen) -> tuple[Side, dict[int, str]]:
    """The lines by their numbers. Of a range with removed and added lines, the added count."""
    lines = screen.diff.selected_lines()
    is_on_old = screen.split and screen.diff.side is Side.OLD
    signs = {line.sign for line in lines}
    if "-" in signs and (is_on_old or "+" not in signs):
        return Side.OLD, {line.old: line.text for line in lines if line.old}
    return Side.NEW, {line.new: line.text for line in lines if line.new}


def _lines_of(screen: ReviewScreen, side: Side) -> list[str]:
    shown, file = screen.state.review.shown, screen.diff.document.file
    assert file
    where = (shown.base, file.old_path) if side is Side.OLD else (shown.tree, file.path)
    return shown.lines(*where) or []


def comment_on_all(screen: ReviewScreen) -> None:
    _begin(screen, Place("", 0, 0), Side.NEW, [])


def _begin(screen: ReviewScreen, place: Place, side: Side, code: list[str]) -> None:
    file = screen.diff.document.file
    in_tree = place._replace(path=file.old_path) if file and side is Side.OLD else place
    begun = comments.begin(screen.state.review.shown, in_tree, side, code)
    screen.comment_box.open(Placed(begun, place))


def _under_cursor(screen: ReviewScreen) -> Placed | None:
    item = screen.diff.current
    return item.placed if screen.diff.is_active and isinstance(item, Remark) else None


def drop(screen: ReviewScreen) -> None:
    if (placed := _under_cursor(screen)) is None:
        screen.app.say("The cursor is not on a comment. } goes to the next.", "yellow")
        return
    comments.drop(screen.own, placed.comment)
    screen.state.last_dropped = placed
    screen.state.put(placed.comment._replace(text=""), placed.place)
    screen.show_files()
    screen.app.say("Deleted the comment. y brings it back.")


def keep(screen: ReviewScreen) -> None:
    state, placed = screen.state, _under_cursor(screen)
    if placed and placed.comment.stage is Stage.DRAFT:
        kept = placed._replace(comment=placed.comment._replace(stage=Stage.PENDING))
    elif state.last_dropped:
        kept = state.last_dropped
    else:
        screen.app.say("The cursor is not on a draft. } goes to the next comment.", "yellow")
        return
    state.last_dropped = None
    comments.save(screen.own, kept.comment)
    state.put(*kept)
    screen.show_files(kept.place.path)


async def send(screen: ReviewScreen) -> None:
    state, whole = screen.state, screen.state.review.whole

    def work(app: App) -> messages.Message:
        message = comments.send(app, changesets.of(app, whole.conversation), reviewed=whole)
        return messages.message(resolve(app, whole.conversation.id), message)

    state.last_dropped = None
    with screen.sending():
        try:
            sent = await screen.app.perform(f"Sending to {whole.conversation.name}", work)
            screen.awaits_fix = True
        finally:
            await screen.read_marks_again()
    if sent.state == Delivery.FAILED:
        hint = f"It is kept: `forkmux send {sent.name} --retry`."
        raise ForkmuxError(f"The message did not reach {sent.name}. {sent.problem}", hint)
    count = counted(state.count(Stage.SENT), "comment")
    screen.app.say(f"{messages.outcome(sent)} It has {count}.")


async def second_opinion(screen: ReviewScreen) -> None:
    from forkmux.api import commenting
    from forkmux.workflows.review import opinions

    whole = screen.state.review.whole
    opinions.require_reviewable(whole)
    if not (agents := opinions.reviewers(screen.own, whole.conversation)):
        raise ForkmuxError("No installed agent can review.", "`forkmux doctor` lists the agents.")

    def ask(values: Values, app: App) -> str:
        state = resolve(app, whole.conversation.id)
        return commenting.second_opinion(app, state, whole, values["Agent"])

    about = "It gets the task and the diff, read-only. Its findings come back as drafts."
    form = Form("Second opinion", "ask", "Asking", [Field("Agent", choices=agents)], about)
    if name := await form.fill(screen.app, ask):
        screen.app.say(f"{name} is reviewing it.")


def viewed(screen: ReviewScreen) -> None:
    state, entry = screen.state, screen.entry
    if entry is None or entry.file is None:
        return
    review = state.review
    if entry.path in review.viewed:
        viewing.unmark(screen.own, review.whole, entry.file)
        review.viewed.remove(entry.path)
    else:
        viewing.mark_viewed(screen.own, review.whole, entry.file)
        review.viewed.add(entry.path)
        _to_next_unviewed(screen)
    screen.files.refresh()


def _to_next_unviewed(screen: ReviewScreen) -> None:
    entries, here = screen.state.entries, screen.files.cursor
    for place in [*range(here, len(entries)), *range(here)]:
        if entries[place].file and entries[place].path not in screen.state.review.viewed:
            screen.go_to_file(place)
            return
    screen.app.say("Every file is viewed.")
