# Everything here needs only Python 3.11 or later, make and git. It all goes into .venv and .venv-peers.
PYTHON ?= python3
PEERS ?= .venv-peers
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet
PEER_NAMES := openenv inspect verifiers mcp-git transformers agent-sdks
# The tests start Python hundreds of times, and would compile every library anew each time.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo quick test fuzz lint peers bench docs constraints wheels

demo: .venv/base
	$(BIN)/toolgym eval

# The episode, the calendar's rules, the graders and the apps, with no browser or peer.
QUICK := tests/core tests/calendar tests/tasks tests/authoring/test_apps.py tests/gym/test_tools.py tests/repo/test_tools.py
quick: .venv/dev
	$(BIN)/pytest -n 2 $(QUICK) --ignore tests/calendar/test_live.py --ignore tests/tasks/test_suite.py

# Three workers keep two cores busy, because some tests only wait. tests/conftest.py starts the longest files first.
test: .venv/dev
	PEERS=$(abspath $(PEERS)) $(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder

# The fuzzers of `make test`, with 20 times the cases: about seven minutes. A failure prints the seed that repeats it.
FUZZ_SCALE ?= 20
FUZZ_SEED ?= $(shell date +%s)
fuzz: .venv/dev
	FUZZ_SCALE=$(FUZZ_SCALE) FUZZ_SEED=$(FUZZ_SEED) $(BIN)/pytest tests/fuzz --show-capture=no

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Other projects' packages, whose pins clash with one another. Tests that need one skip without it.
peers: $(PEER_NAMES:%=$(PEERS)/%/ready)

bench: .venv/dev
	PEERS=$(abspath $(PEERS)) $(BIN)/python -m benchmarks $(ONLY)

docs: .venv/base
	$(BIN)/python docs/tool_reference.py
	$(BIN)/toolgym tasks schema --out schemas/calendar.json

constraints: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --upgrade --universal --python-version 3.11 --no-header --no-annotate pyproject.toml \
		--group dev $(addprefix --extra ,anthropic google cluster gymnasium) -o constraints.txt
	$(MAKE) wheels

# Fails if a pinned package has no wheel for one of these, so that installing it there would need a compiler.
PLATFORMS := x86_64-apple-darwin aarch64-apple-darwin x86_64-pc-windows-msvc x86_64-manylinux_2_28 aarch64-manylinux_2_28
wheels: $(BIN)/uv
	for platform in $(PLATFORMS); do for python in 3.11 3.12 3.13 3.14; do \
		echo "$$platform, Python $$python"; \
		$(BIN)/uv pip compile --quiet --only-binary :all: --python-platform $$platform --python-version $$python \
			constraints.txt >/dev/null || exit 1; \
	done; done

$(BIN)/uv:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "toolgym needs Python 3.11 or later: set PYTHON=")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

.venv/base: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --python $(BIN)/python -c constraints.txt -e .
	touch $@

.venv/dev: .venv/base
	$(INSTALL) --python $(BIN)/python -c constraints.txt -e '.[anthropic,google,cluster,gymnasium]' --group dev
	touch $@

# Programs that each episode starts, so their bytecode is compiled beforehand. They don't need toolgym.
$(PEERS)/mcp-git/ready $(PEERS)/agent-sdks/ready: $(PEERS)/%/ready: requirements/%.txt | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(@D)
	$(INSTALL) --python $(@D)/bin/python --compile-bytecode -r $<
	touch $@

$(PEERS)/%/ready: requirements/%.txt pyproject.toml | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(@D)
	$(INSTALL) --python $(@D)/bin/python -r $< -e .
	touch $@
