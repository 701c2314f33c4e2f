PYTHON ?= python3
BIN := .venv/bin
# Neighbouring tests share compiled games and servers, so each worker takes one stretch of them.
PYTEST := $(BIN)/pytest --numprocesses auto --dist worksteal

# The tests start Python hundreds of times, and without bytecode each start compiles Referee again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: play test test-slow lint bench tables vsix

play: .venv/.run  ## Install, then referee one match of KN over gRPC and replay its log.
	$(BIN)/referee play kn_beta46 --log match.jsonl

test: .venv/.test  ## Install, then run the quick tests.
	$(PYTEST) -m "not slow"
	@echo "The tests that are marked slow were left out. Run them with: make test-slow"

test-slow: .venv/.test  ## Install, then run the rest.
	$(PYTEST) -m slow

lint: .venv/.dev  ## Style, types and the import contract.
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	for system in win32 darwin; do $(BIN)/mypy --platform $$system --cache-dir .mypy_cache/$$system referee || exit; done
	$(BIN)/lint-imports

bench: .venv/.bench  ## Print every figure in docs/performance.md. TOPICS picks some.
	$(BIN)/python -m benchmarks $(TOPICS)

tables: .venv/.dev  ## Generate the parser's tables from the grammar.
	$(BIN)/python -c "from referee.syntax import tables; tables.write()"

vsix: editors/node_modules/.package-lock.json  ## Build the VS Code extension, editors/dist/referee-rules.vsix.
	cd editors && npm run --silent package

editors/node_modules/.package-lock.json: editors/package-lock.json
	cd editors && npm ci --ignore-scripts --no-audit --no-fund

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.test .venv/.dev .venv/.bench: .venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@

.PHONY: protos protos-check

# $(call protoc,FOLDER) writes the Python code for protos/ under FOLDER.
protoc = PATH="$(BIN):$$PATH" $(BIN)/python -m grpc_tools.protoc --proto_path=protos --python_out=$(1) \
	--grpc_python_out=$(1) --mypy_out=quiet:$(1) --mypy_grpc_out=quiet:$(1) protos/referee/v1/*.proto && \
	rm $(1)/referee/v1/game_pb2_grpc.* $(1)/referee/v1/match_pb2_grpc.* $(1)/referee/v1/table_pb2_grpc.*

protos: .venv/.dev  ## Generate referee/v1/ from protos/.
	$(call protoc,.)

protos-check: .venv/.dev  ## Lint the protos, and check that referee/v1/ is current.
	$(BIN)/buf lint
	fresh=$$(mktemp -d) && trap 'rm -r "$$fresh"' EXIT && $(call protoc,$$fresh) && \
	diff -r -x __init__.py -x __pycache__ "$$fresh/referee/v1" referee/v1
