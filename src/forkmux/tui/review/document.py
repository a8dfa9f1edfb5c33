"""One file's diff, made ready to show. Its colours and its unchanged lines come later."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from forkmux.model.diff.hunks import FileDiff
from forkmux.model.review.comments import Placed
from forkmux.tui.review import syntax
from forkmux.tui.review.items import Item, Note, of_file, with_comments

_QUICK = 12_000  # characters of a patch that can be made ready between two frames
# It passes the items on, and may pause between them.
Pace = Callable[[Iterable[Item]], Iterable[Item]]


class Document:
    def __init__(self, path: str, file: FileDiff | None, *, at_once: bool = False) -> None:
        """One with no `file` has only comments: the file has no change, or `path` is empty.

        `at_once` takes only the start of a long one, to be shown while the rest is read.
        """
        self.path, self.file = path, file
        self.hunk_count = file.patch.count("\n@@") if file else 0
        self.is_partial = at_once and file is not None and len(file.patch) > _QUICK
        if file and self.is_partial:
            file = file._replace(patch=file.patch[:_QUICK].rpartition("\n")[0])
        self.hunks = file.hunks() if file else []
        self.lines: list[str] | None = None  # all of the new file
        self.is_expanded = False
        self.colours: list[syntax.Colours] = []  # of the new lines, as far as they are known
        self.uncoloured: Iterator[syntax.Colours] = iter(())  # it yields those of the others
        self._items: dict[tuple[bool, bool], list[Item]] = {}
        lines = (line for hunk in self.hunks for line in hunk.lines if line.has_newline)
        # A CR is shown only where it may be the change.
        self.hides_cr = all(line.text.endswith("\r") for line in lines)

    @property
    def last_number(self) -> int:
        """The highest on either side."""
        if not self.hunks:
            return len(self.lines or ())
        last = self.hunks[-1]
        rest = len(self.lines) - last.new.stop + 1 if self.is_expanded and self.lines else 0
        return max(last.old.stop, last.new.stop) - 1 + rest

    def items(self, comments: Sequence[Placed], split: bool, pace: Pace) -> list[Item]:
        if not (self.file or comments):
            return []
        whole = self.lines if self.is_expanded and self.lines else []
        if (kind := (split, bool(whole))) not in self._items:
            if self.file:
                self._items[kind] = list(pace(of_file(self.file, self.hunks, whole, split)))
            else:
                about = "No change to show here" if self.path else "About the whole change"
                self._items[kind] = [Note(about)]
        if self.is_partial:
            return [*self._items[kind], Note("Reading the rest…")]
        return with_comments(self._items[kind], comments, split)
