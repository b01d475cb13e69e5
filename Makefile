# A thin front for CMake. `make help` lists the targets.
BUILD ?= build
PEERS ?= .peers
JOBS ?= $(shell nproc)
COMPILE = cmake --build $(BUILD) --parallel $(JOBS) --target
CTEST = ctest --parallel $(JOBS) --output-on-failure --no-tests=error
TOOLS = $(BUILD)/tools
FUZZED = $(BUILD)/fuzzed
FIRST_RELEASE = $(BUILD)/first-release
BENCH = PYTHONDONTWRITEBYTECODE=1 ROPECHECK_PYTHON=$(PEERS)/bin/python $(PEERS)/bin/python tests/bench
PACKAGE = PYTHONPATH=$(abspath $(BUILD))/python PYTHONDONTWRITEBYTECODE=1
SOURCES = $(shell git ls-files '*.c' '*.h' '*.cpp' '*.hpp' '*.cu')
# Runs clang-tidy on all that a build folder compiles, and shows only its errors.
tidy = run-clang-tidy -p $(1) -j $(JOBS) -quiet $(2) >$(1)/tidy.log 2>&1 || { grep -A3 'error:' $(1)/tidy.log; false; }
# clang-tidy parses nothing unless it has a check to run.
PARSE_ONLY = -checks='-*,misc-unused-alias-decls'
# The suites that repeat one test over many kernels or schedules, or run the whole gate.
REPETITIVE = (Faults?|PlainKernel|EachSchedule|Tightness|InstructionSet|DensePath|Gate|ProjectFile|Models|Generator)\.
# Faults that need very large calls, or hang.
SLOW = fault_(grid_cap|large_partial_shuffle|barrier_hang)

.PHONY: all packages configure demo docs deb wheel test test-slow test-released test-page test-adoption test-install test-aarch64 fuzz \
  sanitize lint includes with-peers peers audit-types triton-versions bench soak clean help

all: configure ## Build build/ropecheck and, with Clang, its fuzzer
	$(COMPILE) commands

packages:
	@.ci/install-packages build

configure: packages
	cmake -S . -B $(BUILD) $(if $(wildcard $(BUILD)/CMakeCache.txt),,-G Ninja) $(CMAKE_FLAGS)

demo: configure ## Pass our kernel, then catch a planted fault
	$(COMPILE) ropecheck
	$(BUILD)/ropecheck check cpu --level quick
	@echo; echo "Now a kernel that is wrong on purpose:"; echo
	$(BUILD)/ropecheck check fault:row-zero-positions --level quick --only kv-cache-offset \
	  --findings $(BUILD)/findings; test $$? = 1

docs: configure $(TOOLS)/installed ## Write the manual's generated tables
	$(COMPILE) ropecheck
	$(PACKAGE) $(TOOLS)/bin/python tests/python/manual_tables.py

deb: configure ## Build build/ropecheck.deb
	@.ci/install-packages deb
	$(COMPILE) installed_parts
	cd $(BUILD) && cpack

wheel: packages ## Build a manylinux wheel into build/wheel/dist, and try it
	@.ci/install-packages wheel
	cli/package/build-wheel $(BUILD)/wheel
	tests/install $(BUILD)/wheel/dist/*.whl

$(TOOLS)/installed: .ci/tools.txt
	@.ci/install-packages python
	python3 -m venv $(TOOLS)
	$(TOOLS)/bin/pip install -q --disable-pip-version-check -r .ci/tools.txt
	touch $@

test: configure $(TOOLS)/installed ## Run the C++ and Python tests
	@.ci/install-packages test
	$(COMPILE) ropecheck_tests
	$(CTEST) --test-dir $(BUILD) -E '^fuzzer_tests|$(SLOW)'
	$(PACKAGE) $(TOOLS)/bin/pytest -q -n $(JOBS) --ignore tests/python/peers -m 'not fuzzer and not slow'

test-slow: configure $(TOOLS)/installed ## The few tests that take most of a minute each
	@.ci/install-packages test
	$(COMPILE) ropecheck_tests
	$(CTEST) --test-dir $(BUILD) -R '$(SLOW)'
	$(PACKAGE) $(TOOLS)/bin/pytest -q -n $(JOBS) --ignore tests/python/peers -m slow

test-released: all $(TOOLS)/installed ## What was written with, or against, each release still works
	$(COMPILE) cpu frequencies
	$(PACKAGE) $(TOOLS)/bin/pytest -q -n $(JOBS) tests/released

test-page: all $(TOOLS)/installed ## Open reports in Chromium
	@.ci/install-packages browser
	$(PACKAGE) $(TOOLS)/bin/pytest -q tests/browser

test-adoption: deb $(PEERS)/installed ## Use the .deb as a newcomer would, and run the docs' examples
	@.ci/install-packages test
	ROPECHECK_DEB=$(abspath $(BUILD))/ropecheck.deb PYTHONDONTWRITEBYTECODE=1 \
	  $(PEERS)/bin/python -m pytest -q -n $(JOBS) tests/adoption

test-install: packages ## Build a wheel, install it and use it
	@.ci/install-packages python
	tests/install

fuzz: all $(TOOLS)/installed ## Test the fuzzer; fuzz our readers and our kernel, briefly and with a fixed seed
	$(COMPILE) fuzzer_tests fuzz-readers
	$(CTEST) --test-dir $(BUILD) -R ^fuzzer_tests
	$(PACKAGE) $(TOOLS)/bin/pytest -q --ignore tests/python/peers -m fuzzer
	rm -rf $(FUZZED) && mkdir $(FUZZED) && cp -r corpus/readers/* $(FUZZED) && cp -r corpus/fuzz $(FUZZED)/cpu
	cp corpus/cases/*/* $(FUZZED)/case && cp corpus/presets/*.json $(FUZZED)/config
	ls corpus/readers | xargs -P $(JOBS) -I {} env READER={} $(BUILD)/fuzz-readers \
	  -seed=1 -runs=25000 -verbosity=0 -artifact_prefix=$(FUZZED)/ $(FUZZED)/{} 2>$(FUZZED)/log || \
	  { cat $(FUZZED)/log; false; }
	$(BUILD)/ropecheck fuzz cpu --seed 1 --cases 30000 --corpus $(FUZZED)/cpu --findings $(FUZZED)

sanitize: packages ## The C++ tests under ASan and UBSan; of the repetitive ones, every sixth
	cmake -S . -B $(BUILD)-sanitize -G Ninja -DROPECHECK_SANITIZE=ON -DCMAKE_CXX_FLAGS_RELEASE=-Og
	cmake --build $(BUILD)-sanitize --parallel $(JOBS) --target ropecheck_tests
	$(CTEST) --test-dir $(BUILD)-sanitize -E '$(REPETITIVE)'
	$(CTEST) --test-dir $(BUILD)-sanitize -R '$(REPETITIVE)' -I 1,,6

lint: configure $(TOOLS)/installed ## clang-format, clang-tidy, ruff and mypy
	@.ci/install-packages lint
	@clang-format --dry-run --Werror $(SOURCES)
	$(call tidy,$(BUILD))
	$(TOOLS)/bin/ruff check --no-cache .
	$(TOOLS)/bin/ruff format --no-cache --check .
	$(TOOLS)/bin/mypy --cache-dir $(BUILD)/mypy

includes: packages ## Parse each file alone: the build joins a library's files, which hides a missing include
	@.ci/install-packages lint
	cmake -S . -B $(BUILD)-includes -G Ninja -DCMAKE_UNITY_BUILD=OFF -DCMAKE_CUDA_COMPILER=OFF
	$(call tidy,$(BUILD)-includes,$(PARSE_ONLY))

$(PEERS)/installed: .ci/peers.txt .ci/peers-pypi.txt
	.ci/install-peers $(PEERS)

with-peers: $(PEERS)/installed
	$(MAKE) configure CMAKE_FLAGS="-DGGML_ROOT=$(abspath $(PEERS))"

peers: with-peers ## Install third-party kernels into .peers and gate them
	$(COMPILE) ropecheck_tests
	$(CTEST) --test-dir $(BUILD) -R '[Gg]gml'
	$(PACKAGE) $(PEERS)/bin/python -m pytest -q -n $(JOBS) tests/python/peers

audit-types: all $(PEERS)/installed ## Audit every causal language model type of transformers that has RoPE
	$(PACKAGE) $(PEERS)/bin/python tests/python/peers/audit_every_type.py $(BUILD)/audits

triton-versions: all $(PEERS)/installed ## The emulator's tests under each version of Triton that it accepts
	$(PACKAGE) tests/triton-versions $(PEERS)/bin/python

test-aarch64: packages ## Cross-compile, and gate our kernels on NEON under qemu-user
	tests/aarch64/run $(BUILD)/aarch64

$(BUILD)/llama.cpp/built: | $(PEERS)/installed
	tests/bench/build-ggml $(PEERS)/bin/python $(@D)

$(FIRST_RELEASE)/build/ropecheck: | packages
	mkdir -p $(FIRST_RELEASE) && git archive 6d5f186 | tar -x -C $(FIRST_RELEASE)
	cmake -S $(FIRST_RELEASE) -B $(@D) -G Ninja -DBUILD_TESTING=OFF
	cmake --build $(@D) --parallel $(JOBS) --target ropecheck

bench: $(BUILD)/llama.cpp/built $(FIRST_RELEASE)/build/ropecheck ## Time the gate, the judge, the sweep and our kernels, each as a ratio
	@.ci/install-packages bench
	$(MAKE) with-peers
	$(COMPILE) ropecheck judge_bench kernel_timers
	$(BENCH)/gate.py $(BUILD)/ropecheck $(FIRST_RELEASE)/build/ropecheck
	$(BENCH)/python_overhead.py $(BUILD)/ropecheck
	$(BENCH)/judge_numpy.py $(BUILD)/tests/judge_bench
	$(BENCH)/sweep_numpy.py $(BUILD)/ropecheck
	$(PACKAGE) $(BENCH)/growth.py $(BUILD)/ropecheck
	$(BENCH)/rotation.py $(BUILD)/tests/libkernel_timers.so
	$(BENCH)/fused.py $(BUILD)/tests/libkernel_timers.so
	$(PACKAGE) $(BENCH)/emulation.py $(BUILD)/ropecheck
	$(PACKAGE) $(BENCH)/audit.py

soak: all includes sanitize ## Includes, the sanitizers, millions of cases on the correct kernels, and every fault; hours
	@.ci/install-packages test
	tests/soak $(BUILD)/ropecheck
	$(COMPILE) alarm_count
	printf 'plain:norm-%s 1000000\n' wide staged eager narrow | xargs -P $(JOBS) -L 1 $(BUILD)/tests/alarm_count

clean: ## Remove the build folders
	rm -rf $(BUILD) $(BUILD)-includes $(BUILD)-sanitize

help: ## This list
	@awk -F':.*## ' '/^[a-z-]+:.*## / { printf "%-15s%s\n", $$1, $$2 }' Makefile
