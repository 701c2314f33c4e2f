PYTHON ?= python3
BIN := .venv/bin

.PHONY: play test lint

play: .venv/.run  ## Install, then referee one match of KN over gRPC and replay its log.
	$(BIN)/referee play kn_beta46 --log match.jsonl

test: .venv/.test  ## Install, then run the tests.
	$(BIN)/pytest -n auto

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.test .venv/.dev .venv/.bench: .venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@
