PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
AGENTS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 \
	@google/gemini-cli@0.72.0 opencode-ai@1.19.5

.PHONY: run check test lint bench agents wheels tmux

run: $(VENV)/.installed tmux
	@$(BIN)/forkmux demo

test: lint agents wheels tmux
	$(BIN)/pytest -n auto --dist worksteal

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

# The tests of installing and updating have no network.
wheels: .tools/wheels/.fetched

.tools/wheels/.fetched: $(VENV)/.dev
	$(BIN)/pip download --quiet --dest $(@D) . hatchling editables pip
	touch $@

# The stamp is named after the versions, so changing one installs again.
agents: .agents/.$(shell echo $(AGENTS) | cksum | cut -d' ' -f1)

.agents/.%:
	npm install --prefix .agents --no-package-lock --no-audit --no-fund $(AGENTS)
	touch $@

# Kimi Code needs Node 22.19, which is newer than the other agents need, so it is tested apart.
KIMI := @moonshot-ai/kimi-code@2.1.0
KIMI_PATH := $(CURDIR)/.tools/node/bin:$(CURDIR)/.tools/kimi/node_modules/.bin
NODE_IS_NEW := node -e 'const [a, b] = process.versions.node.split("."); process.exit(+(a * 100 + +b < 2219))'

.PHONY: test-kimi
test-kimi: $(VENV)/.dev tmux .tools/kimi/.$(notdir $(KIMI))
	CI=true FORKMUX_TEST_PATH="$(KIMI_PATH)" $(BIN)/pytest -m kimi

.tools/kimi/.%:
	PATH="$(KIMI_PATH):$$PATH" $(NODE_IS_NEW) || \
		micromamba create --yes --quiet --prefix "$(CURDIR)/.tools/node" -c conda-forge 'nodejs>=22.19'
	PATH="$(KIMI_PATH):$$PATH" npm install --prefix .tools/kimi --no-package-lock --no-audit --no-fund $(KIMI)
	touch $@

.PHONY: soak test-pairs test-latest test-matrix docs

soak: $(VENV)/.dev tmux
	SOAK_STEPS=10000 $(BIN)/pytest -n auto tests/faults/test_soak.py
	INTERRUPTIONS=30 $(BIN)/pytest -n auto tests/faults/test_interruptions.py

test-pairs: $(VENV)/.dev agents tmux
	ALL_PAIRS=1 $(BIN)/pytest -n auto tests/contract/test_moments.py

test-latest: $(VENV)/.dev tmux
	npm install --prefix .tools/latest --no-package-lock --no-audit --no-fund \
		$(shell echo $(AGENTS) | sed -E 's/@[0-9.]+( |$$)/@latest /g')
	FORKMUX_TEST_PATH=$(CURDIR)/.tools/latest/node_modules/.bin $(BIN)/pytest -n auto tests/contract

# For a tmux that conda-forge lacks: make test-matrix WITH_TMUX=/opt/tmux-3.7c/bin/tmux
test-matrix: $(VENV)/.dev agents wheels
	VENV=$(VENV) WITH_TMUX="$(WITH_TMUX)" scripts/matrix.sh

docs: $(VENV)/.installed
	$(BIN)/python scripts/reference.py
