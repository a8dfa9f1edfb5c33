"""Proposing a .forkmux.toml from the files at the top of a checkout. Nothing here is run."""

import json
import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from forkmux.agents.kit.records import inside
from forkmux.model import NamedTuple
from forkmux.model.formats import toml_values
from forkmux.store.project_file import WorktreeConfig
from forkmux.system import files
from forkmux.system.git import Git, globs

_LOCAL_FILES = (
    ".env",
    ".env.*",
    "*/.env",
    "*/.env.*",
    "*/*/.env",
    "*/*/.env.*",
    ".envrc",
    ".npmrc",
)
_FOR_TESTS = ("dev", "test", "tests", "testing")
_OF_PYTEST = ("pytest.ini", "conftest.py", "tests/conftest.py")
_PYTEST = "pytest -q"
_VENV = "python3 -m venv .venv"
_PIP = ".venv/bin/pip install"
# Servers that ignore $PORT, by the program that a `dev` script starts.
_TAKE_PORT_FLAG = r"\b(vite|astro|ng serve|webpack(-dev-server| serve)|storybook|wrangler)\b"


class Tool(NamedTuple):
    name: str
    config: WorktreeConfig


def propose(git: Git) -> tuple[list[str], WorktreeConfig]:
    """The names of the tools that were found, and a config for all of them."""
    top, ignored = git.top, globs.ignored_paths(git)
    found = (_python(top), _node(top, ignored), _cargo(top), _go(top))
    tools = [tool for tool in found if tool]
    local = [name for glob in _LOCAL_FILES for name in _ignored_files(top, ignored, glob)]

    def joined(key: str) -> str | None:
        return " && ".join(filter(None, (getattr(tool.config, key) for tool in tools))) or None

    config = WorktreeConfig(
        copy=(*dict.fromkeys(local), *(name for tool in tools for name in tool.config.copy)),
        setup=joined("setup"),
        check=joined("check"),
        dev=next((tool.config.dev for tool in tools if tool.config.dev), None),
    )
    make = _make(top)
    from_make = {key: value for key, value in make._asdict().items() if value}
    # A Makefile's `test` is how the project means it to be run. Its `setup` may do anything.
    used = {key: value for key, value in from_make.items() if key == "check" or not joined(key)}
    names = [tool.name for tool in tools] + (["a Makefile"] if used else [])
    return names, config._replace(**used)


def _ignored_files(top: Path, ignored: list[str], glob: str) -> list[str]:
    named = set(globs.matching(top, ignored, glob)).intersection(ignored)
    return sorted(name for name in named if (top / name).is_file())


def _text(file: Path) -> str:
    return files.read(file).decode("utf-8-sig", errors="replace") if file.is_file() else ""


def _python(top: Path) -> Tool | None:
    text, requirements = _text(top / "pyproject.toml"), _requirements(top)
    try:
        project = toml_values.loads(text)
    except ValueError:  # the project's own tools will say what is wrong
        project = {}
    tools = inside(project, "tool")
    extras = _for_tests(inside(inside(project, "project"), "optional-dependencies"))
    groups = _for_tests(inside(project, "dependency-groups"))
    is_package = "project" in project or "build-system" in project or (top / "setup.py").exists()
    listed = "".join(_text(top / file) for file in (*requirements, "setup.cfg"))
    check = _python_check(top, text + listed)
    if (top / "uv.lock").exists() or "uv" in tools:
        name, setup = "uv", "uv sync" + "".join(f" --extra {extra}" for extra in extras)
        setup += "".join(f" --group {group}" for group in groups if group != "dev")
    elif (top / "poetry.lock").exists() or "poetry" in tools:
        # Poetry would install into an environment that is active, and so take over the parent's.
        name = "Poetry"
        setup = "env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_IN_PROJECT=1 poetry install"
    elif is_package or requirements:
        name, setup = "pip", _pip_setup(requirements, extras if is_package else None, groups)
        named = listed + str([inside(project, "project"), inside(project, "dependency-groups")])
        if check == _PYTEST and "pytest" not in named:
            setup += " pytest"
    else:
        return None
    dev = "python manage.py runserver $FORKMUX_PORT" if (top / "manage.py").exists() else None
    return Tool(name, WorktreeConfig(setup=setup, check=check, dev=dev))


def _python_check(top: Path, declared: str) -> str | None:
    """`declared` is the text of the files that name its dependencies."""
    if "pytest" in declared or any((top / name).exists() for name in _OF_PYTEST):
        return _PYTEST
    tests = (file for folder in ("", "tests/", "test/") for file in top.glob(f"{folder}test*.py"))
    if any(re.search(r"(?m)^(import|from) pytest\b", _text(file)) for file in tests):
        return _PYTEST
    if (top / "manage.py").exists():
        return "python manage.py test"
    folder = next((name for name in ("tests", "test") if any(top.glob(f"{name}/test*.py"))), None)
    return folder and f"python -m unittest discover -s {folder}"


def _requirements(top: Path) -> list[str]:
    forms = (
        "requirements-{}.txt",
        "requirements_{}.txt",
        "{}-requirements.txt",
        "requirements/{}.txt",
    )
    names = ["requirements.txt", *(form.format(kind) for kind in _FOR_TESTS for form in forms)]
    return [name for name in names if (top / name).is_file()]


def _for_tests(names: Iterable[str]) -> list[str]:
    return [name for name in names if name in _FOR_TESTS]


def _pip_setup(requirements: list[str], extras: list[str] | None, groups: list[str]) -> str:
    """`extras` is None if the project is no package."""
    wanted = [f"-r {file}" for file in requirements]
    if extras is not None:
        wanted.append("-e " + shlex.quote(f".[{','.join(extras)}]" if extras else "."))
    wanted += [f"--group {group}" for group in groups]
    newer_pip = [f"{_PIP} -q 'pip>=25.1'"] if groups else []  # the first that has --group
    return " && ".join([_VENV, *newer_pip, f"{_PIP} -q {' '.join(wanted)}"])


def _node(top: Path, ignored: list[str]) -> Tool | None:
    try:
        package = json.loads(_text(top / "package.json"))
        scripts, chosen = dict(package.get("scripts", {})), str(package.get("packageManager", ""))
    except (ValueError, AttributeError, TypeError, RecursionError):
        return None
    copy: tuple[str, ...] = ()
    if (top / "pnpm-lock.yaml").exists() or chosen.startswith("pnpm"):
        name, setup = "pnpm", "pnpm install --frozen-lockfile"
    elif (top / "yarn.lock").exists() or chosen.startswith("yarn"):
        is_modern = (top / ".yarnrc.yml").exists()
        name, setup = "yarn", f"yarn install {'--immutable' if is_modern else '--frozen-lockfile'}"
    elif "node_modules" in ignored:
        # `npm ci` would delete the copy. Without --no-save, a changed lock file counts as work.
        copy = ("**/node_modules",) if package.get("workspaces") else ("node_modules",)
        name, setup = "npm", "npm install --no-save"
    else:
        has_lock = (top / "package-lock.json").exists()
        name, setup = "npm", "npm ci" if has_lock else "npm install --no-save"
    has_tests = "no test specified" not in str(scripts.get("test", "no test specified"))
    check = f"{name} test" if has_tests else None
    return Tool(name, WorktreeConfig(copy, setup=setup, check=check, dev=_node_dev(name, scripts)))


def _node_dev(tool: str, scripts: dict[str, object]) -> str | None:
    script = next((name for name in ("dev", "start") if name in scripts), None)
    if script is None:
        return None
    if re.search(_TAKE_PORT_FLAG, str(scripts[script])):
        return f"{tool} run {script} {'-- ' if tool == 'npm' else ''}--port $FORKMUX_PORT"
    return f"PORT=$FORKMUX_PORT {tool} run {script}"


def _cargo(top: Path) -> Tool | None:
    config = WorktreeConfig(setup="cargo fetch", check="cargo test")
    return Tool("Cargo", config) if (top / "Cargo.toml").exists() else None


def _go(top: Path) -> Tool | None:
    config = WorktreeConfig(setup="go mod download", check="go test ./...")
    return Tool("Go", config) if (top / "go.mod").exists() else None


def _make(top: Path) -> WorktreeConfig:
    text = "\n".join(_text(top / name) for name in ("GNUmakefile", "Makefile", "makefile"))
    rules = re.findall(r"(?m)^([\w -]+):(?![:]?=)", text)
    targets = {target for rule in rules for target in rule.split()}

    def first(*wanted: str) -> str | None:
        return next((f"make {target}" for target in wanted if target in targets), None)

    dev = first("dev", "serve")
    return WorktreeConfig(
        setup=first("setup", "bootstrap", "deps"),  # `install` usually means into the system
        check=first("test", "check"),
        dev=dev and f"PORT=$FORKMUX_PORT {dev}",
    )
