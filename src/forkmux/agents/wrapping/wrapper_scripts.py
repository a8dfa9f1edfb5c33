"""What the text of a wrapper shows it to do.

Only simple shell is understood. Any other command or language makes a script not `plain`, so that
forkmux never goes round it.
"""

import os
import re
from collections.abc import Iterator, Mapping

from forkmux.agents import AgentSpec, catalog, names
from forkmux.model import Environ, NamedTuple
from forkmux.system import programs

_DEEPEST = 4  # scripts that source or run one another
_LONGEST_VALUE = 100_000  # characters
_WORD = r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|()<>'"\\])+"""
_TOKEN = rf"#.*|\d*[<>]+&?[ \t]*{_WORD}|{_WORD}|&&|\|\||[\n;&|()]"
_ASSIGNMENT = r"(?s)([A-Za-z_]\w*)=(.*)"
_UNKNOWN = "$?"  # stands for the output of a command
_ANY_ARGUMENTS = r"\$\{?[@*]|\[@\]"
_ALL_ARGUMENTS = r'"\$(@|\{@\}|\{\w+\[@\]\})"|\$\{1\+"\$@"\}'
_BRANCHING = ("if", "elif", "while", "until", "for", "case", "&&", "||")
_SYNTAX = names("if then elif else fi while until do done esac { } !")
# None of these limits what the agent can reach.
_HARMLESS = (
    *(":", "[", "[[", "break", "case", "cat", "cd", "clear", "date", "echo", "exit", "export"),
    *("false", "for", "local", "logger", "mkdir", "nvm", "popd", "printf", "pushd", "read", "set"),
    *("shift", "sleep", "tee", "test", "touch", "trap", "true", "type", "unset", "which"),
)
_ACTIVATORS = ("activate", "asdf.sh", "nvm.sh")  # sourced only for their variables
# Programs, with their subcommands, that only find another or give it variables.
_RUNNERS = (
    *("command", "env", "exec", "nice", "nohup", "time", "caffeinate", "op", "doppler", "run"),
    *("asdf", "bun", "bunx", "fnm", "mise", "node", "nodenv", "npx", "volta", "volta-shim", "x"),
)


class Script(NamedTuple):
    direct: bool  # it runs the agent itself, and not through a program that may be a sandbox
    plain: bool  # and besides, it only logs and sets flags and variables
    program: str | None = None  # the file that it runs, if it names that
    flags: tuple[str, ...] = ()  # the words that it gives the agent
    variables: Mapping[str, str | None] = {}  # those that it exports. None is a computed value
    sourced: tuple[str, ...] = ()
    branches: bool = True  # so not all of its flags and variables need apply
    moves: bool = False  # it changes folder
    drops: bool = False  # it may leave out some of its arguments
    splits: bool = False  # it splits or joins them, as `$@` without quotes does


def read(path: str, spec: AgentSpec, environ: Environ, depth: int = 0) -> Script:
    text = catalog.script_text(path)
    if not catalog.is_shell_script(text) or depth > _DEEPEST:
        is_shim = os.path.basename(os.path.realpath(path)) in _RUNNERS
        return Script(direct=is_shim, plain=is_shim)
    reader = _Reader(path, spec, environ, depth)
    reader.take(text, depth)
    return reader.script()


class _Reader:
    def __init__(self, path: str, spec: AgentSpec, environ: Environ, depth: int) -> None:
        self.path, self.spec, self.environ, self.depth = path, spec, environ, depth
        self.values: dict[str, str | None] = {"HOME": environ.get("HOME")}
        self.exported: set[str] = set()
        self.names: set[str] = set()  # of commands and keywords
        self.sourced: list[str] = []
        self.flags: list[str] = []
        self.passed: list[str] = []  # the words, as written, of commands that may run the agent
        self.runs: list[Script] = []

    def script(self) -> Script:
        direct = bool(self.runs) and all(run.direct for run in self.runs)
        known = self.names <= {*_HARMLESS, *_BRANCHING, *_SYNTAX}
        passes = any(re.fullmatch(_ALL_ARGUMENTS, word) for word in self.passed)
        own = Script(
            direct=direct,
            plain=direct and known,
            flags=tuple(self.flags),
            variables={name: self.values.get(name) for name in self.exported},
            branches=not self.names.isdisjoint(_BRANCHING),
            moves=not self.names.isdisjoint(("cd", "pushd")),
            drops="shift" in self.names or not passes,
            splits=not passes and any(re.search(r"\$\{?[@*]", word) for word in self.passed),
        )
        parts = [own, *self.runs]
        return Script(
            direct=direct,
            plain=all(part.plain for part in parts),
            program=next((part.program for part in parts if part.program), None),
            flags=tuple(word for part in parts for word in part.flags),
            variables={name: value for part in parts for name, value in part.variables.items()},
            sourced=tuple(self.sourced),
            branches=any(part.branches for part in parts),
            moves=any(part.moves for part in parts),
            drops=any(part.drops for part in parts),
            splits=any(part.splits for part in parts),
        )

    def take(self, text: str, depth: int) -> None:
        text, is_binary, _ = text.partition("\0")
        if is_binary or len(os.fsencode(text)) >= catalog.LONGEST_SHELL_SCRIPT:
            self.runs.append(Script(False, False))  # the rest of it may do anything
        for words in _commands(text):
            while words and words[0] in (*_SYNTAX, "&&", "||"):
                self.names.add(words.pop(0))
            name = words[0] if words else ":"
            if name in (".", "source") and words[1:]:
                self._source(self._value(words[1]), depth)
            elif name in ("export", "local") or all(re.match(_ASSIGNMENT, w) for w in words):
                assigned = {self._assign(word) for word in words if word != name or "=" in word}
                self.exported |= assigned if name == "export" else set()
            elif words[:2] == ["set", "--"]:
                self.flags += self._literal(words[2:])
                self.names.add("set" if '"$@"' in words else "shift")
            elif name in _HARMLESS:
                self.names.add(name)
            elif words[:2] != ["command", "-v"]:
                self._run(words)

    def _source(self, path: str | None, depth: int) -> None:
        self.sourced += [path] if path else []
        if path and os.path.basename(path) in _ACTIVATORS:
            return
        if path and os.path.isabs(path) and depth < _DEEPEST:
            self.take(catalog.start_of(path, catalog.LONGEST_SHELL_SCRIPT), depth + 1)
        else:
            self.names.add("source")

    def _run(self, words: list[str]) -> None:
        """A command that is the agent, leads to it, or is not understood."""
        rest = list(words)
        while rest:
            if re.match(_ASSIGNMENT, rest[0]):
                self.exported.add(self._assign(rest[0]))
            elif rest[0].startswith(("-C", "--chdir")):
                self.names.add("cd")
            elif not (rest[0][0] == "-" or os.path.basename(rest[0].strip('"')) in _RUNNERS):
                break
            del rest[: 2 if rest[0] in ("-C", "--chdir", "-a", "-n", "-u") else 1]
        if not rest:
            return
        at = next((n for n, word in enumerate(rest) if self._is_agent(word)), None)
        gets_arguments = any(re.search(_ANY_ARGUMENTS, word) for word in rest)
        if at is None and not gets_arguments:
            self.names.add(rest[0])
            return
        self.passed += rest
        # As in `exec "$found" "$@"`.
        is_computed = rest[0][:2] == '"$' and not self._value(rest[0])
        if at is None and is_computed and all(w[0] == "-" or "$@" in w for w in rest[1:]):
            at = 0
        if at is not None:
            self.flags += self._literal(rest[at + 1 :])
        self.runs.append(self._behind(rest[0]) if at == 0 else Script(False, False, branches=False))

    def _behind(self, word: str) -> Script:
        """A file of the agent's name may be one more wrapper."""
        value = self._value(word)
        file = programs.which(value, self.environ) if value else None
        if file is None or os.path.realpath(file) == os.path.realpath(self.path):
            return Script(True, True, branches=False)
        if catalog.is_own(self.spec, file):
            return Script(True, True, program=file, branches=False)
        return read(file, self.spec, self.environ, self.depth + 1)

    def _is_agent(self, word: str) -> bool:
        text = self._value(word) or word.strip("\"'")
        name = re.sub(r"@[\w.]+$", "", text)  # npm's packages may have a version
        paths = (name, f"/{name}/", os.path.realpath(text))
        return any(catalog.belongs_to(self.spec, path) for path in paths)

    def _assign(self, word: str) -> str:
        name, equals, value = word.partition("=")
        if equals:
            self.values[name] = self._value(value)
        return name

    def _literal(self, words: list[str]) -> list[str]:
        """A variable without quotes may hold several."""
        found: list[str] = []
        for word in words:
            if not re.search(_ANY_ARGUMENTS, word):
                value = self._value(word) or word
                found += value.split() if word[0] == "$" else [value]
        return found

    def _value(self, word: str) -> str | None:
        """None if only running the script would tell."""
        values = {**self.values, "__folder__": os.path.dirname(self.path)}
        text = ""
        expanded = re.sub("^~", "$HOME", word)
        for part in re.findall(r"""'[^']*'|"(?:\\.|[^"\\])*"|[^'"]+""", expanded):
            if part[0] == "'":
                text += part[1:-1]
                continue
            part = part[1:-1] if part[0] == '"' else part
            part = re.sub(r"\$(?:(\w+)|\{(\w+)\})", lambda m: values.get(m[1] or m[2]) or "$", part)
            if "$" in part:
                return None
            text += re.sub(r"\\(.)", r"\1", part)
        return text if len(text) <= _LONGEST_VALUE else None


def _commands(text: str) -> Iterator[list[str]]:
    """The words of each simple command, less comments and redirections."""
    text = re.sub(r"(?m)^[ \t]*#.*", "", text).replace("\\\n", " ")
    text = re.sub(r'\$\(dirname (-- )?"?\$(0|\{BASH_SOURCE\[0\]\})"?\)', "${__folder__}", text)
    text = re.sub(r'\$\(cd "?(\$\{__folder__\}[./]*)"? *(&&|;) *pwd\)', r"\1", text)
    count = 1
    while count:
        text, count = re.subn(r"\$\([^()]*\)|`[^`]*`", _UNKNOWN, text)
    if re.search(r"\besac\b", text):  # its patterns are no commands
        text = re.sub(r"(?m)(^|\bin\s|;;)[^\n();]*\)", r"\1;", text)
    words: list[str] = []
    for token in re.findall(_TOKEN, text + "\n"):
        if token in ("\n", ";", "&", "|", "(", ")", "&&", "||"):
            yield words
            words = [token] if token in _BRANCHING else []
        elif not re.match(r"#|\d*[<>]", token):
            words.append(token)
