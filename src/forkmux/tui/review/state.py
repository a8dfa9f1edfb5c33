"""The review as the screen holds it: its list of files, and what is chosen to be applied."""

from collections import defaultdict
from collections.abc import Callable

from forkmux.model import NamedTuple
from forkmux.model.diff.following import Place
from forkmux.model.diff.hunks import FileDiff, Hunk
from forkmux.model.review.comments import Comment, Placed, Stage
from forkmux.tui.review.document import Document
from forkmux.workflows.review.reading import Review


class Entry(NamedTuple):
    path: str  # "" for the comments on the whole change
    file: FileDiff | None  # None if it is listed only for its comments


class State:
    def __init__(self, review: Review) -> None:
        # Places among the hunks of the whole diff, even while only the newest changes are shown.
        self.chosen: dict[str, set[int]] = {}
        self._documents: dict[Entry, Document] = {}
        self._whole: dict[str, FileDiff] = {}
        self.last_dropped: Placed | None = None
        self.take(review)

    def take(self, review: Review) -> None:
        whole = {file.path: file for file in review.whole.files}
        unchanged = (path for path in self.chosen if whole.get(path) == self._whole[path])
        self.chosen = {path: self.chosen[path] for path in unchanged}
        self.review, self._whole = review, whole
        self._list()
        for entry in [*self._documents]:
            if entry not in self.entries:
                del self._documents[entry]

    def _list(self) -> None:
        self.comments: dict[str, list[Placed]] = defaultdict(list)
        for placed in self.review.comments:
            self.comments[placed.place.path].append(placed)
        files = {file.path: file for file in self.review.shown.files}
        # One that was sent is of interest only for as long as there is work to compare it with.
        commented = {
            place.path
            for comment, place in self.review.comments
            if comment.stage is not Stage.SENT or place.path in self._whole
        }
        others = sorted(commented - {*files, ""})
        paths = [*([""] if "" in commented else []), *files, *others]
        self.entries = [Entry(path, files.get(path)) for path in paths]

    def put(self, comment: Comment, place: Place) -> None:
        """Show a comment as it has been saved. One with no text goes."""
        kept = [one for one in self.review.comments if one.comment.id != comment.id]
        if comment.text.strip():
            kept.append(Placed(comment, place))
        kept.sort(key=lambda one: (one.place[:3], one.comment.created))
        self.review = self.review._replace(comments=kept)
        self._list()

    def count(self, stage: Stage) -> int:
        return sum(comment.stage is stage for comment, _ in self.review.comments)

    def document(self, entry: Entry, *, at_once: bool = False) -> Document:
        document = self._documents.get(entry) or Document(*entry, at_once=at_once)
        return document if document.is_partial else self._documents.setdefault(entry, document)

    def prepared(self, entry: Entry, prepare: Callable[[Document], object]) -> Document:
        """For a thread. A new one is kept only once it is ready, or a key would wait for it."""
        document = self._documents.get(entry) or Document(*entry)
        prepare(document)
        return self._documents.setdefault(entry, document)

    def to_apply(self, entry: Entry, hunk: int | None) -> set[int]:
        """The hunks of the whole diff that hold this one, or with None all of the file's."""
        if (file := self._whole.get(entry.path)) is None:
            return set()
        if hunk is not None and file == entry.file:
            return {hunk}
        hunks = self.document(Entry(file.path, file)).hunks
        if hunk is None:
            return set(range(len(hunks) or 1))  # a file with no hunks counts as one
        shown = self.document(entry).hunks[hunk]
        return {place for place, other in enumerate(hunks) if _touch(shown, other)}

    def chosen_in(self, entry: Entry) -> set[int]:
        """Places among the hunks that are shown."""
        if not (chosen := self.chosen.get(entry.path)):
            return set()
        places = range(len(self.document(entry).hunks))
        return {n for n in places if (needed := self.to_apply(entry, n)) and needed <= chosen}


def _touch(one: Hunk, other: Hunk) -> bool:
    first, second = one.changed(), other.changed()
    return first.start <= second.stop and second.start <= first.stop
