"""Moving through the files and their lines, and searching them."""

from collections.abc import Callable
from functools import partial

from forkmux.model import one_line
from forkmux.model.review.comments import Side
from forkmux.tui.review.drawing import visible
from forkmux.tui.review.items import Heading, Item, Remark, lines_in
from forkmux.tui.review.screen import ReviewScreen
from forkmux.tui.review.state import Entry


def _step(by: int, screen: ReviewScreen) -> None:
    if screen.diff.is_active:
        screen.diff.step(by)
    else:
        _file(by, screen)


def _file(by: int, screen: ReviewScreen) -> None:
    screen.go_to_file(screen.files.cursor + by)


def _page(by: int, screen: ReviewScreen) -> None:
    screen.diff.page(by)


def _end(is_last: bool, screen: ReviewScreen) -> None:
    if screen.diff.is_active:
        screen.diff.go_to(len(screen.diff.items) if is_last else 0)
    else:
        screen.go_to_file(len(screen.state.entries) if is_last else 0)


def _hunk(by: int, screen: ReviewScreen) -> None:
    def has_hunks(entry: Entry) -> bool:
        return bool(entry.file and "\n@@" in entry.file.patch)

    _seek(screen, by, has_hunks, lambda item: isinstance(item, Heading), "There is no hunk.")


def _comment(by: int, screen: ReviewScreen) -> None:
    def has_comments(entry: Entry) -> bool:
        return bool(screen.state.comments.get(entry.path))

    _seek(screen, by, has_comments, lambda item: isinstance(item, Remark), "There is no comment.")


def _match(by: int, screen: ReviewScreen) -> None:
    if (pattern := screen.diff.search) is None:
        screen.app.say("There is no search. / starts one.", "yellow")
        return

    def may_match(entry: Entry) -> bool:
        is_expanded = entry == screen.entry and screen.diff.document.is_expanded
        patch = entry.file.patch if entry.file else ""
        return is_expanded or any(pattern.search(text) for text in (entry.path, patch))

    def matches(item: Item) -> bool:
        if item is screen.diff.items[0] and pattern.search(screen.diff.document.path):
            return True
        return any(pattern.search(visible(line.text)) for line in lines_in(item, screen.split))

    _seek(
        screen,
        by,
        may_match,
        matches,
        f"Nothing has {one_line(screen.search_box.words.value, 60)!r}.",
    )


def _seek(
    screen: ReviewScreen,
    by: int,
    may_hold: Callable[[Entry], bool],
    fits: Callable[[Item], bool],
    otherwise: str,
) -> None:
    """Go to the next item that fits, in this file or another, and round from the last file."""
    entries, diff, home, cursor = (
        screen.state.entries,
        screen.diff,
        screen.files.cursor,
        screen.diff.cursor,
    )
    for distance in range(len(entries) + 1 if entries else 0):
        place = (home + distance * by) % len(entries)
        if not may_hold(entries[place]):
            continue
        screen.go_to_file(place)
        screen.read_all_of_the_file()
        places = range(len(diff.items))[::by]
        if distance == 0 and diff.is_active:
            places = places[places.index(cursor) + 1 :]
        if (found := next((n for n in places if fits(diff.items[n])), None)) is not None:
            screen.focus_diff()
            diff.go_to(found, to_top=True)
            screen.call_after_refresh(diff.reveal_match)
            return
    screen.go_to_file(home)
    diff.go_to(cursor)
    screen.app.say(otherwise, "yellow")


down, up = partial(_step, 1), partial(_step, -1)
page_down, page_up = partial(_page, 1), partial(_page, -1)
last, first = partial(_end, True), partial(_end, False)
next_file, previous_file = partial(_file, 1), partial(_file, -1)
next_hunk, previous_hunk = partial(_hunk, 1), partial(_hunk, -1)
next_comment, previous_comment = partial(_comment, 1), partial(_comment, -1)
next_match, previous_match = partial(_match, 1), partial(_match, -1)


def search(screen: ReviewScreen) -> None:
    screen.search_box.open()


def switch(screen: ReviewScreen) -> None:
    screen.focus_diff(not screen.diff.is_active)


def old_side(screen: ReviewScreen) -> None:
    if screen.split and screen.diff.side is Side.NEW:
        screen.diff.side = Side.OLD
        screen.diff.refresh()
    else:
        screen.focus_diff(False)


def new_side(screen: ReviewScreen) -> None:
    screen.diff.side = Side.NEW
    screen.focus_diff()
    screen.diff.refresh()


def back(screen: ReviewScreen) -> None:
    diff = screen.diff
    if diff.anchor_place is not None:
        diff.anchor_place = None
        diff.refresh()
    elif diff.search:
        diff.search = None
        diff.redraw()
    elif diff.is_active:
        screen.focus_diff(False)
    else:
        close(screen)


def close(screen: ReviewScreen) -> None:
    screen.action_close()
