PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
AGENTS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 \
	@google/gemini-cli@0.72.0 opencode-ai@1.19.5 @moonshot-ai/kimi-code@2.1.0 \
	@earendil-works/pi-coding-agent@1.10.0 @github/copilot@1.0.102 @qwen-code/qwen-code@0.24.4
# Kimi Code and Pi need Node 22.19. Where the system's is older, conda-forge's goes here.
WITH_NODE := PATH="$(CURDIR)/.tools/node/bin:$$PATH"
NODE_IS_NEW := node -e 'const [a, b] = process.versions.node.split("."); process.exit(+(a * 100 + +b < 2219))'
NPM_INSTALL := $(WITH_NODE) npm install --no-package-lock --no-audit --no-fund --prefix

.PHONY: run check test test-slow lint bench agents node wheels tmux

run: $(VENV)/.installed tmux
	@$(BIN)/forkmux demo

# Their tests start sshd, install a release or run a whole guide. CI runs them after the others.
SLOW_TESTS := tests/hosts tests/released tests/guides

test: lint agents wheels tmux
	$(BIN)/pytest -n auto --dist worksteal $(addprefix --ignore=,$(SLOW_TESTS))

test-slow: $(VENV)/.dev agents wheels tmux
	$(BIN)/pytest -n auto --dist worksteal $(SLOW_TESTS)

# For one area: make check TESTS=tests/workflows/race
TESTS ?= $(wildcard tests/test_*.py) $(addprefix tests/,model system store agents cli \
	core/delivery workflows/fork workflows/handover)

check: lint tmux
	$(BIN)/pytest --quiet -n auto --dist worksteal --no-agents $(TESTS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.dev agents tmux
	$(BIN)/python -m bench $(ONLY)

tmux:
	@command -v tmux >/dev/null || { \
		echo "forkmux needs tmux: run 'sudo apt install tmux' or 'brew install tmux'." >&2; exit 1; }

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# The tests of installing and updating have no network. Each Python needs wheels of its own.
wheels: .tools/wheels/.for$(subst /,-,$(abspath $(VENV)))

.tools/wheels/.for%: $(VENV)/.dev
	$(BIN)/pip download --quiet --dest $(@D) . hatchling editables pip
	touch $@

# The stamp is named after the versions, so changing one installs again.
agents: node .agents/.$(shell echo $(AGENTS) | cksum | cut -d' ' -f1)

.agents/.%: | node
	$(NPM_INSTALL) .agents $(AGENTS)
	touch $@

node:
	@$(WITH_NODE) $(NODE_IS_NEW) || micromamba create --yes --quiet \
		--prefix "$(CURDIR)/.tools/node" -c conda-forge 'nodejs>=22.19,<23'

.PHONY: soak test-agents test-pairs test-latest test-matrix docs

soak: $(VENV)/.dev tmux
	SOAK_STEPS=10000 $(BIN)/pytest -n auto tests/faults/test_soak.py
	INTERRUPTIONS=30 $(BIN)/pytest -n auto tests/faults/test_interruptions.py

test-agents: $(VENV)/.dev agents wheels tmux
	CI=true $(BIN)/pytest -n auto --dist worksteal -m extended

test-pairs: $(VENV)/.dev agents tmux
	ALL_PAIRS=1 $(BIN)/pytest -n auto -m '' tests/contract/test_moments.py

test-latest: $(VENV)/.dev node tmux
	$(NPM_INSTALL) .tools/latest $(shell echo $(AGENTS) | sed -E 's/@[0-9.]+( |$$)/@latest /g')
	FORKMUX_TEST_PATH=$(CURDIR)/.tools/latest/node_modules/.bin $(BIN)/pytest -n auto -m '' \
		tests/contract tests/examples tests/mcp_server/test_real_agents.py

# For a tmux that conda-forge lacks: make test-matrix WITH_TMUX=/opt/tmux-3.7c/bin/tmux
test-matrix: $(VENV)/.dev agents wheels
	VENV=$(VENV) WITH_TMUX="$(WITH_TMUX)" scripts/matrix.sh

docs: $(VENV)/.installed
	$(BIN)/python scripts/reference.py
