"""`init`: what it proposes for each kind of project, and when it writes."""

import json

import pytest

from forkmux.store import project_file
from rig.repositories import write

PROJECT = '[project]\nname = "app"\n'
PIP = "python3 -m venv .venv && .venv/bin/pip install -q"


def package(**scripts):
    return json.dumps({"scripts": scripts})


PROJECTS = {
    "uv": (
        {"pyproject.toml": PROJECT + '[dependency-groups]\ntests = ["pytest"]\n', "uv.lock": ""},
        {"setup": "uv sync --group tests", "check": "pytest -q"},
    ),
    "pip": (
        {"pyproject.toml": PROJECT + '[project.optional-dependencies]\ntest = ["pytest"]\nx = []'},
        {"setup": f"{PIP} -e '.[test]'", "check": "pytest -q"},
    ),
    "pytest, named only by the tests": (
        {"setup.py": "", "test_app.py": "import pytest\n"},
        {"setup": f"{PIP} -e . pytest", "check": "pytest -q"},
    ),
    "django": (
        {"requirements.txt": "django", "requirements-dev.txt": "", "manage.py": ""},
        {
            "setup": f"{PIP} -r requirements.txt -r requirements-dev.txt",
            "check": "python manage.py test",
            "dev": "python manage.py runserver $FORKMUX_PORT",
        },
    ),
    "poetry": (
        {"pyproject.toml": "[tool.poetry]\n", "tests/test_a.py": ""},
        {
            "setup": "env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_IN_PROJECT=1 "
            "poetry install",
            "check": "python -m unittest discover -s tests",
        },
    ),
    "npm": (
        {"package.json": package(test="vitest run", dev="vite"), "node_modules/a/.env": ""},
        {
            "copy": ("node_modules",),
            "setup": "npm install --no-save",
            "check": "npm test",
            "dev": "npm run dev -- --port $FORKMUX_PORT",
        },
    ),
    "npm, not installed": (
        {"package.json": package(test='echo "no test specified"'), "package-lock.json": ""},
        {"setup": "npm ci"},
    ),
    "pnpm": (
        {"package.json": package(dev="next dev"), "pnpm-lock.yaml": "", "node_modules/a": ""},
        {"setup": "pnpm install --frozen-lockfile", "dev": "PORT=$FORKMUX_PORT pnpm run dev"},
    ),
    "yarn": (
        {"package.json": package(test="jest"), "yarn.lock": "", ".yarnrc.yml": ""},
        {"setup": "yarn install --immutable", "check": "yarn test"},
    ),
    "cargo and go": (
        {"Cargo.toml": "", "go.mod": ""},
        {"setup": "cargo fetch && go mod download", "check": "cargo test && go test ./..."},
    ),
    "make": (
        {"go.mod": "", "Makefile": "setup := 1\ninstall:\nlint test: a\nserve:\n"},
        {"setup": "go mod download", "check": "make test", "dev": "PORT=$FORKMUX_PORT make serve"},
    ),
    "only secrets": (
        {".env": "", "web/.env.local": "", "package.json": "[broken", "pyproject.toml": "[tool.x]"},
        {"copy": (".env", "web/.env.local")},
    ),
}


@pytest.mark.parametrize("kind", PROJECTS)
def test_the_proposal_fits_the_project(world, kind):
    files, expected = PROJECTS[kind]
    write(world.project, files | {".gitignore": ".env*\nnode_modules/\n", "sub/a": ""})
    assert world.forkmux("init", "--yes", "--json", cwd=world.project / "sub").json["trusted"]
    assert project_file.load(world.project).worktree == project_file.WorktreeConfig(**expected)


def test_it_writes_only_when_the_user_agrees_and_never_over_a_file(world):
    write(world.project, {"Cargo.toml": ""})
    file = world.project / ".forkmux.toml"
    assert 'check = "cargo test"' in world.forkmux("init", code=3).out
    for answer, code in ("n", 1), ("y", 0):
        assert not file.exists()
        terminal = world.terminal("forkmux", "init")
        terminal.shows("Found Cargo.")
        terminal.keys(answer, "Enter")
        assert terminal.exit_code() == code
    file.write_text("# mine\n")
    assert "exists already" in world.forkmux("init", "--yes", code=1).err
    assert file.read_text() == "# mine\n"
    assert "not in a git repository" in world.forkmux("init", cwd=world.home, code=1).err


def test_the_first_worktree_of_each_repository_mentions_it_once(world):
    other, ready = world.repository("other"), world.repository("ready")
    world.forkmux("init", "--yes", cwd=ready)
    places = world.project, world.project, other, ready
    said = [world.forkmux("new", "--to", "practice", cwd=place).out for place in places]
    assert ["forkmux init" in text for text in said] == [True, False, True, False]
