# Needs only Python 3.11 or newer. Choose one with `make install PYTHON=python3.12`.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PINS := requirements/all.txt requirements/cloud.txt

# Without cached bytecode every start is several times slower.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help install install-cloud demo quick test lint train lock

help:
	@echo "make demo           install, then run the bot in a local Slack with fictional customers"
	@echo "make install        install everything into $(VENV)"
	@echo "make install-cloud  install without the embedded Hindsight, for use with HINDSIGHT_URL"
	@echo "make quick          lint, then run the tests that need no server"
	@echo "make test           install, then run the tests (pass pytest's options in ARGS)"
	@echo "make lint           check style, types and import rules"
	@echo "make train          retrain the classifiers from training/ (name some in ARGS)"
	@echo "make lock           write requirements/ from pyproject.toml (ARGS=--upgrade for new versions)"

# uv is several times quicker than pip; pip is the fallback, because only it reads pip.conf's mirror.
install-with = $(BIN)/uv pip install --python $(BIN)/python --no-deps $(1) $(2) || $(BIN)/python -m pip install --no-deps $(1)

$(VENV)/.created:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "SupportMind needs Python 3.11 or newer: try make PYTHON=python3.11")'
	@echo "Creating $(VENV)" >&2
	@$(PYTHON) -m venv $(VENV)
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements/all.txt uv
	@touch $@

$(VENV)/.libraries: requirements/cloud.txt | $(VENV)/.created
	@echo "Installing the bot's libraries" >&2
	@$(call install-with,--requirement $<,--compile-bytecode)
	@touch $@

$(VENV)/.installed: $(PINS) pyproject.toml | $(VENV)/.libraries
	@echo "Installing the embedded Hindsight and the test tools (about 1.5 GB, the first time only)" >&2
	@$(call install-with,--requirement requirements/all.txt --editable .)
	@touch $@

install: $(VENV)/.installed

install-cloud: $(VENV)/.libraries
	@$(call install-with,.,--reinstall-package supportmind)

demo: install
	@exec $(BIN)/supportmind demo $(ARGS)

quick: lint
	$(BIN)/python -m pytest -m "not server" $(ARGS)

test: install
	$(BIN)/python -m pytest $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

train: install
	$(BIN)/python -m training $(ARGS)

COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-annotate --custom-compile-command "make lock"

lock: | $(VENV)/.created
	$(COMPILE) pyproject.toml --all-extras --output-file requirements/all.txt $(ARGS)
	mkdir -p build/cloud
	grep -v '# embedded' pyproject.toml > build/cloud/pyproject.toml
	$(COMPILE) build/cloud/pyproject.toml --constraint requirements/all.txt --output-file requirements/cloud.txt
	rm -r build/cloud
