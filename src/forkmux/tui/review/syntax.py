"""Syntax colours, from the terminal's own palette. Red is left to the lines that were removed."""

from collections.abc import Iterator
from functools import cache
from typing import Any

_LARGEST = 1_000_000  # characters of a file
_LONGEST_LINE = 2000  # some lexers take minutes over a minified line
_STYLES = {
    "Token.Keyword.Constant": "cyan",
    "Token.Keyword.Type": "cyan",
    "Token.Keyword": "magenta",
    "Token.Operator.Word": "magenta",
    "Token.Name.Function": "blue",
    "Token.Name.Class": "bold blue",
    "Token.Name.Decorator": "blue",
    "Token.Name.Tag": "blue",
    "Token.Name.Builtin": "cyan",
    "Token.Name.Attribute": "cyan",
    "Token.Literal.String": "green",
    "Token.Literal.Number": "cyan",
    "Token.Comment.Preproc": "magenta",
    "Token.Comment": "italic",
    "Token.Generic.Heading": "bold blue",
    "Token.Generic.Subheading": "bold blue",
    "Token.Generic.Strong": "bold",
}
Colours = list[tuple[int, int, str]]  # of a line: start, end and style


def lexer_for(path: str, lines: list[str]) -> Any:
    """None for a kind of file that Pygments does not know. It is slow, as it imports the lexer."""
    from pygments.lexers import find_lexer_class_for_filename  # type: ignore[import-untyped]

    if not 0 < sum(map(len, lines)) <= _LARGEST:
        return None
    found = find_lexer_class_for_filename(path.rpartition("/")[2])
    return found() if found else None


def by_line(lexer: Any, lines: list[str]) -> Iterator[Colours]:
    """It needs the file from its start, or a hunk inside a long string would look like code."""
    short = (line.removesuffix("\r") if len(line) <= _LONGEST_LINE else "" for line in lines)
    colours: Colours = []
    column = 0
    for _, token, value in lexer.get_tokens_unprocessed("".join(f"{line}\n" for line in short)):
        style = _style(token)
        for number, piece in enumerate(value.split("\n")):
            if number:
                yield colours
                colours, column = [], 0
            if style and piece:
                colours.append((column, column + len(piece), style))
            column += len(piece)


@cache
def _style(token: Any) -> str:
    return next(filter(None, (_STYLES.get(str(kind)) for kind in reversed(token.split()))), "")
