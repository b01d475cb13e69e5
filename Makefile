# A thin front for CMake. `make help` lists the targets.
BUILD ?= build
PEERS ?= .peers
JOBS ?= $(shell nproc)
CTEST = ctest --parallel $(JOBS) --output-on-failure --no-tests=error
SOURCES = $(shell git ls-files '*.c' '*.h' '*.cpp' '*.hpp')

.PHONY: all packages configure demo test sanitize lint peers bench soak clean help

all: configure ## Build build/ropecheck
	cmake --build $(BUILD) --parallel $(JOBS) --target ropecheck

packages:
	@.ci/install-packages build

configure: packages
	cmake -S . -B $(BUILD) $(if $(wildcard $(BUILD)/CMakeCache.txt),,-G Ninja) $(CMAKE_FLAGS)

demo: all ## Pass our kernel, then catch a planted fault
	$(BUILD)/ropecheck check cpu --level quick
	@echo; echo "Now a kernel that is wrong on purpose:"; echo
	$(BUILD)/ropecheck check fault:row-zero-positions --level quick --only kv-cache-offset \
	  --findings $(BUILD)/findings; test $$? = 1

test: configure ## Build everything and run the tests
	cmake --build $(BUILD) --parallel $(JOBS)
	$(CTEST) --test-dir $(BUILD)

sanitize: ## The same under AddressSanitizer and UndefinedBehaviorSanitizer
	$(MAKE) test BUILD=$(BUILD)-sanitize CMAKE_FLAGS="-DROPECHECK_SANITIZE=ON -DCMAKE_CXX_FLAGS_RELEASE=-O1"

lint: configure ## clang-format, clang-tidy and ruff
	@.ci/install-packages lint
	clang-format --dry-run --Werror $(SOURCES)
	run-clang-tidy -p $(BUILD) -j $(JOBS) -quiet >$(BUILD)/tidy.log 2>&1 || \
	  { grep -A3 'error:' $(BUILD)/tidy.log; false; }
	test -x $(BUILD)/tools/bin/ruff || \
	  { python3 -m venv $(BUILD)/tools && $(BUILD)/tools/bin/pip install -q 'ruff==0.15.*'; }
	$(BUILD)/tools/bin/ruff check .
	$(BUILD)/tools/bin/ruff format --check .

$(PEERS)/installed: .ci/peers.txt
	.ci/install-peers $(PEERS)

peers: $(PEERS)/installed ## Install third-party kernels into .peers and gate them
	$(MAKE) configure CMAKE_FLAGS="-DGGML_ROOT=$(abspath $(PEERS))"
	cmake --build $(BUILD) --parallel $(JOBS)
	$(CTEST) --test-dir $(BUILD) -R '[Gg]gml'

bench: $(PEERS)/installed configure ## Time the judge against NumPy
	cmake --build $(BUILD) --parallel $(JOBS) --target judge_bench
	$(BUILD)/tests/judge_bench
	$(PEERS)/bin/python tests/bench/judge_numpy.py $(BUILD)/tests/judge_bench

soak: all ## A million cases on the correct kernels, and every fault; about half an hour
	tests/soak $(BUILD)/ropecheck

clean: ## Remove the build folders
	rm -rf $(BUILD) $(BUILD)-sanitize

help: ## This list
	@awk -F':.*## ' '/^[a-z]+:.*## / { printf "%-10s%s\n", $$1, $$2 }' Makefile
