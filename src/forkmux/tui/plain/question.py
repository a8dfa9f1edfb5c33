"""The branch popup's screen. It can be drawn before the parent and the excerpts are known."""

from collections.abc import Callable, Sequence
from functools import partial

from forkmux.model import ForkmuxError, counted, one_line, printable
from forkmux.present.cells import Cell
from forkmux.tui.plain.editor import Editor
from forkmux.tui.plain.terminal import DOWN, ENTER, ESCAPE, TAB, UP, Frame, Line, Terminal, wrapped

_PROMPT = "Ask > "
_DROP, _TURNS, _BACK_TAB = "\x18", ("\x14", *UP), "\x1b[Z"
_STEPS = dict.fromkeys(_TURNS, -1) | dict.fromkeys(DOWN, 1) | {"\x1b[5~": -10, "\x1b[6~": 10}
_QUESTION_ROWS = 3


class Question:
    def __init__(self, terminal: Terminal) -> None:
        self.terminal = terminal
        self.editor = Editor()
        self.parent = "…"
        self.about_parent = ""
        self.excerpts: Sequence[tuple[str, str]] | None = None  # each a source and its text
        self.at: int | None = None  # as `--at`
        self._remark = ""  # shown in place of the keys
        self._chosen = 0  # one past the excerpts is none of them
        self._last_prompt = ""

    @property
    def excerpt(self) -> str | None:
        offered = self.excerpts or ()
        return offered[self._chosen][1] if self._chosen < len(offered) else None

    def draw(self) -> None:
        self.terminal.draw(self._frame)

    def tell(self, remark: str) -> None:
        self._remark = remark
        self.draw()

    def ask(self, prompts: Callable[[], list[str]]) -> bool:
        """False if the user cancels. `prompts` gives those of the parent's turns."""
        count = len(self.excerpts or ())
        while True:
            self.draw()
            key, self._remark = self.terminal.key(), ""
            if key in (ENTER, ESCAPE):
                return key == ENTER
            if key in (TAB, _BACK_TAB):
                self._chosen = (self._chosen + (1 if key == TAB else -1)) % (count + 1)
            elif key == _DROP:
                self._chosen = count
            elif key in _TURNS:
                try:
                    self._pick_turn(prompts())
                except ForkmuxError as error:
                    self._remark = error.cause
            else:
                self.editor.press(key)

    def _pick_turn(self, prompts: list[str]) -> None:
        if not prompts:
            self._remark = f"{self.parent} has no turns yet."
            return
        total = len(prompts)
        keep = total if self.at is None else self.at
        if keep < 0:
            keep += total
        while True:
            keep = min(max(keep, 1), total)
            self.terminal.draw(partial(_turn_list, prompts, keep))
            key = self.terminal.key()
            if key == ENTER:
                self.at, self._last_prompt = (keep if keep < total else None), prompts[keep - 1]
            if key in (ENTER, ESCAPE):
                return
            keep += _STEPS.get(key, 0)

    def _frame(self, width: int, height: int) -> Frame:
        rows, row, column = self.editor.view(max(width - len(_PROMPT), 1), _QUESTION_ROWS)
        lines: list[Line] = [
            ["Branch from ", (self.parent, "bold"), (f"  {self.about_parent}", "dim")],
            [("History  ", "dim"), self._history(width)],
            [("Excerpt  ", "dim"), *self._sources()],
        ]
        lines += self._quotation(width, height - len(lines) - len(rows) - 3)
        lines = [*lines, []][: max(height - len(rows) - 1, 0)]
        cursor = len(lines) + row, len(_PROMPT) + column
        lines += [
            [(_PROMPT if n == 0 else " " * len(_PROMPT), "cyan"), r] for n, r in enumerate(rows)
        ]
        lines += [[]] * (height - len(lines) - 1)
        return [*lines, [(self._remark, "yellow")] if self._remark else self._keys()], cursor

    def _history(self, width: int) -> str:
        if self.at is None:
            return "all of it"
        if self.at < 0:
            return f"all but the last {counted(-self.at, 'turn')}"
        return one_line(f"up to turn {self.at}: {self._last_prompt}".removesuffix(": "), width - 9)

    def _sources(self) -> list[Cell]:
        if not self.excerpts:
            return ["…" if self.excerpts is None else "none: nothing is selected or copied"]
        names = [*(source for source, _ in self.excerpts), "none"]
        return [
            (f"● {name}  ", "cyan") if place == self._chosen else (f"○ {name}  ", "dim")
            for place, name in enumerate(names)
        ]

    def _quotation(self, width: int, room: int) -> list[Line]:
        if self.excerpt is None or room < 1:
            return []
        start = printable(self.excerpt[: width * (room + 1)]).strip("\n")
        lines: list[Line] = [
            [("  │ ", "cyan"), text] for text in wrapped(start, width - 4, room + 1)
        ]
        if len(lines) > room:
            whole = f"  │ … {counted(len(self.excerpt), 'character')} in all"
            lines[room - 1 :] = [[(whole, "dim")]]
        return lines

    def _keys(self) -> Line:
        unsent = self.excerpt is not None and not self.editor.text.strip()
        switch = "  Tab source  ^X drop" if self.excerpts else ""
        return [(f"Enter {'open unsent' if unsent else 'open'}{switch}  ↑ turn  Esc cancel", "dim")]


def _turn_list(prompts: list[str], keep: int, width: int, height: int) -> Frame:
    room = max(height - 3, 1)
    first = min(max(keep - room // 2, 1), max(len(prompts) - room + 1, 1))
    lines: list[Line] = [[("The last turn that the branch knows", "bold")], []]
    for number, prompt in enumerate(prompts[first - 1 : first - 1 + room], first):
        mark, style = ("▸", "cyan") if number == keep else (" ", "dim" if number > keep else "")
        lines.append([(f"{mark} {number:>3}  {one_line(prompt, width - 7)}", style)])
    lines += [[]] * (height - len(lines) - 1)
    return [*lines, [("↑↓ move  Enter choose  Esc back", "dim")]], None
