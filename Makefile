PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test quick lint lab docs bench

demo: .venv/installed
	$(BIN)/hive3migrate demo

# Everything, on real servers.
test: lint lab
	$(BIN)/pytest --durations=10

# Needs no server and no browser.
quick: lint
	$(BIN)/pytest -m "not server"

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lab: .venv/installed-dev
	tests/lab/debian-packages.sh
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[kerberos]'
	$(BIN)/python -m tests.lab setup

docs: .venv/installed-dev
	$(BIN)/python -m tests.docs.reference

bench: lab
	$(BIN)/python -m bench

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@ .venv/installed
