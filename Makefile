# A thin front for CMake. `make help` lists the targets.
BUILD ?= build
PEERS ?= .peers
JOBS ?= $(shell nproc)
CTEST = ctest --parallel $(JOBS) --output-on-failure --no-tests=error
TOOLS = $(BUILD)/tools
FUZZED = $(BUILD)/fuzzed
READER_FLAGS = -seed=1 -runs=100000 -verbosity=0 -print_final_stats=1 -artifact_prefix=$(FUZZED)/
PACKAGE = PYTHONPATH=$(abspath $(BUILD))/python PYTHONDONTWRITEBYTECODE=1
SOURCES = $(shell git ls-files '*.c' '*.h' '*.cpp' '*.hpp')

.PHONY: all packages configure demo test-engine test test-install fuzz sanitize lint peers bench soak clean help

all: configure ## Build build/ropecheck and, with Clang, its fuzzer
	cmake --build $(BUILD) --parallel $(JOBS) --target commands

packages:
	@.ci/install-packages build

configure: packages
	cmake -S . -B $(BUILD) $(if $(wildcard $(BUILD)/CMakeCache.txt),,-G Ninja) $(CMAKE_FLAGS)

demo: configure ## Pass our kernel, then catch a planted fault
	cmake --build $(BUILD) --parallel $(JOBS) --target ropecheck
	$(BUILD)/ropecheck check cpu --level quick
	@echo; echo "Now a kernel that is wrong on purpose:"; echo
	$(BUILD)/ropecheck check fault:row-zero-positions --level quick --only kv-cache-offset \
	  --findings $(BUILD)/findings; test $$? = 1

$(TOOLS)/installed: .ci/tools.txt
	@.ci/install-packages python
	python3 -m venv $(TOOLS)
	$(TOOLS)/bin/pip install -q --disable-pip-version-check -r .ci/tools.txt
	touch $@

test-engine: configure
	cmake --build $(BUILD) --parallel $(JOBS)
	$(CTEST) --test-dir $(BUILD)

test: test-engine $(TOOLS)/installed ## Build everything and run the C++ and Python tests
	$(PACKAGE) $(TOOLS)/bin/pytest -q -n $(JOBS) --ignore tests/python/peers

test-install: packages ## Build a wheel, install it and use it
	@.ci/install-packages python
	tests/install

fuzz: all ## Fuzz our readers and our kernel, briefly and with a fixed seed
	cmake --build $(BUILD) --parallel $(JOBS) --target fuzz-case-reader fuzz-config-reader
	rm -rf $(FUZZED) && mkdir -p $(FUZZED)/case $(FUZZED)/config && cp -r corpus/fuzz $(FUZZED)/cpu
	$(BUILD)/fuzz-case-reader $(READER_FLAGS) $(FUZZED)/case corpus/readers/case corpus/cases
	$(BUILD)/fuzz-config-reader $(READER_FLAGS) $(FUZZED)/config corpus/readers/config corpus/presets
	$(BUILD)/ropecheck fuzz cpu --seed 1 --cases 50000 --corpus $(FUZZED)/cpu --findings $(FUZZED)

sanitize: ## The C++ tests under AddressSanitizer and UndefinedBehaviorSanitizer
	$(MAKE) test-engine BUILD=$(BUILD)-sanitize CMAKE_FLAGS="-DROPECHECK_SANITIZE=ON -DCMAKE_CXX_FLAGS_RELEASE=-O1"

lint: configure $(TOOLS)/installed ## clang-format, clang-tidy, ruff and mypy
	@.ci/install-packages lint
	@clang-format --dry-run --Werror $(SOURCES)
	run-clang-tidy -p $(BUILD) -j $(JOBS) -quiet >$(BUILD)/tidy.log 2>&1 || \
	  { grep -A3 'error:' $(BUILD)/tidy.log; false; }
	$(TOOLS)/bin/ruff check --no-cache .
	$(TOOLS)/bin/ruff format --no-cache --check .
	$(TOOLS)/bin/mypy --cache-dir $(BUILD)/mypy

$(PEERS)/installed: .ci/peers.txt .ci/peers-pypi.txt
	.ci/install-peers $(PEERS)

peers: $(PEERS)/installed ## Install third-party kernels into .peers and gate them
	$(MAKE) configure CMAKE_FLAGS="-DGGML_ROOT=$(abspath $(PEERS))"
	cmake --build $(BUILD) --parallel $(JOBS)
	$(CTEST) --test-dir $(BUILD) -R '[Gg]gml'
	$(PACKAGE) $(PEERS)/bin/python -m pytest -q tests/python/peers

bench: $(PEERS)/installed all ## Time the judge against NumPy, and our share of a Python run
	cmake --build $(BUILD) --parallel $(JOBS) --target judge_bench
	$(BUILD)/tests/judge_bench
	$(PEERS)/bin/python tests/bench/judge_numpy.py $(BUILD)/tests/judge_bench
	ROPECHECK_PYTHON=$(PEERS)/bin/python $(PEERS)/bin/python tests/bench/python_overhead.py $(BUILD)/ropecheck

soak: all ## A million cases on the correct kernels, and every fault; about 40 minutes
	tests/soak $(BUILD)/ropecheck

clean: ## Remove the build folders
	rm -rf $(BUILD) $(BUILD)-sanitize

help: ## This list
	@awk -F':.*## ' '/^[a-z-]+:.*## / { printf "%-14s%s\n", $$1, $$2 }' Makefile
