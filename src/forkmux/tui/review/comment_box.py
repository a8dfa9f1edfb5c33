"""Where a comment is typed. Each change is saved at once, so leaving it never loses anything."""

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.message import Message

from forkmux.core import App
from forkmux.model.review.comments import Comment, Placed, Stage, label
from forkmux.present.failures import explained
from forkmux.tui.forms import Field, TextField
from forkmux.tui.program import Program
from forkmux.tui.review.drawing import visible
from forkmux.tui.widgets import labelled
from forkmux.workflows.review import comments


class Written(Message):
    def __init__(self, comment: Comment, before: Placed) -> None:
        super().__init__()
        self.comment, self.before = comment, before


class CommentBox(Vertical):
    app: Program
    BINDINGS = [
        Binding("enter", "finish", priority=True),
        Binding("escape", "leave", priority=True),
    ]
    DEFAULT_CSS = """
    CommentBox {
        height: auto;
        padding: 0 1;
        border: round ansi_cyan;
        border-title-color: ansi_default;
    }
    """

    def __init__(self, own: App) -> None:
        """`own` is for the screen's thread, which saves so that no change overtakes another."""
        super().__init__()
        self.display = False
        self._own = own
        self._field = TextField(Field("Comment", placeholder="It is saved as you type."))
        self._original: Placed | None = None
        self._saved: Comment | None = None

    def compose(self) -> ComposeResult:
        yield labelled(">", self._field)

    def open(self, placed: Placed) -> None:
        self._original, self._saved, self.display = placed, placed.comment, True
        self.border_title = Text(f"Comment on {visible(label(placed.place))}", "bold")
        self._field.load_text(placed.comment.text)
        self._field.move_cursor(self._field.document.end)
        self.screen.set_focus(self._field)

    def on_text_area_changed(self) -> None:
        self._save()

    def action_finish(self) -> None:
        if self._save():
            self._close()

    def action_leave(self) -> None:
        self._save()
        self._close()

    def _close(self) -> None:
        if self._original and self._saved:
            self.post_message(Written(self._saved, self._original))
            self._original, self.display = None, False

    def _save(self) -> bool:
        """A draft or a sent comment that is edited is to be sent."""
        if self._original is None:
            return False
        comment = self._original.comment
        if self._field.text != comment.text:
            comment = comment._replace(text=self._field.text, stage=Stage.PENDING)
        try:
            comments.save(self._own, comment)
        except Exception as error:
            failure = explained(error)
            self.app.say(f"Not saved. {failure.cause} {failure.hint}", "red")
            return False
        self.app.clear_status()
        self._saved = comment
        return True
