# The front door. CMake does the building.
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
WERROR ?= OFF
FUZZ_SECONDS ?= 300
MAKEFLAGS += --no-print-directory

# $(call build,DIRECTORY,CMAKE OPTIONS)
build = cmake -S . -B $(1) -DCONTRAIL_WERROR=$(WERROR) $(2) --log-level=NOTICE >/dev/null && \
        cmake --build $(1) -j $(JOBS)
for_tests = -DCONTRAIL_TESTS=ON -DCONTRAIL_ELFUTILS=ON
build_fuzzers = cmake -S tests/fuzz -B build/fuzz -DCMAKE_C_COMPILER=clang >/dev/null && \
                cmake --build build/fuzz -j $(JOBS)
run_tests = CONTRAIL_BUILD=$(1) PYTHONPATH=tests/cli pytest-3 -n $(JOBS) --dist loadfile
run_fuzzers = $(call run_tests,build/fuzz) --dist load tests/fuzz
comma = ,
python_tools = build/python-tools
# These spend their time in compilers, emulators and the browser, or bring sanitizers of their own.
not_sanitized = docs install link_differential link_firmware maps page recorder_firmware \
                without_elfutils

.PHONY: all demo test test-python test-sanitizers test-threads test-fuzzers test-rtems test-freertos \
        fuzz lint bench install package clean

all:
	@scripts/need build
	@scripts/need optional || echo "Going on without them."
	@$(call build,build,-DCONTRAIL_TESTS=OFF)

demo: all
	@scripts/demo

test:
	@scripts/need build optional package test
	@scripts/web-tools
	@$(call build,build,$(for_tests))
	ctest --test-dir build --output-on-failure -j $(JOBS)
	$(call run_tests,build)

test-python:
	@scripts/need build optional test
	@$(call build,build,$(for_tests))
	@scripts/python-tools
	@if [ -d $(python_tools) ]; then $(python_tools)/bin/mypy python && \
	PYTHONPATH=tests/cli $(python_tools)/bin/pytest tests/python; fi

test-sanitizers:
	@scripts/need build optional test
	@$(call build,build/sanitize,$(for_tests) -DCONTRAIL_SANITIZE=address$(comma)undefined)
	ctest --test-dir build/sanitize --output-on-failure -j $(JOBS)
	$(call run_tests,build/sanitize) $(not_sanitized:%=--ignore=tests/cli/test_%.py)

# ThreadSanitizer of GCC 12 cannot cope with the address randomisation of recent kernels.
test-threads:
	@scripts/need build optional test
	@$(call build,build/threads,$(for_tests) -DCONTRAIL_SANITIZE=thread)
	setarch -R env $(call run_tests,build/threads) --dist load tests/threads

test-fuzzers:
	@scripts/need build optional test
	@$(build_fuzzers)
	$(run_fuzzers)

# Each fuzzer for FUZZ_SECONDS. An input that fails is left in build/fuzz.
fuzz:
	@scripts/need build optional test
	@$(build_fuzzers)
	FUZZ_SECONDS=$(FUZZ_SECONDS) $(run_fuzzers) -rP

# Needs RTEMS's tools and BSPs under RTEMS_PREFIX. See docs/rtems-port.md.
test-rtems: all
	@scripts/need test
	RTEMS_PREFIX="$(RTEMS_PREFIX)" PYTHONPATH=tests/cli pytest-3 -s -rsx tests/rtems

# Needs a checkout of the kernel. See docs/freertos.md.
test-freertos: all
	@scripts/need test
	FREERTOS_KERNEL="$(FREERTOS_KERNEL)" PYTHONPATH=tests/cli pytest-3 -s -rsx tests/freertos

lint: WERROR = ON
lint:
	@scripts/need build optional test lint
	@$(call build,build,$(for_tests))
	scripts/lint

bench:
	@scripts/need build optional test bench
	@$(call build,build,$(for_tests))
	@scripts/python-tools
	@set -e; for benchmark in bench/bench_*.py; do python3 $$benchmark; done

install: all
	cmake --install build --prefix "$(PREFIX:~/%=$(HOME)/%)"

# A build of its own, with Debian's directories and hardening.
package:
	@scripts/need build optional package
	@eval "$$(DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --export=sh)" && \
	CFLAGS="$$CFLAGS $$CPPFLAGS" && \
	$(call build,build/package,-DCMAKE_INSTALL_PREFIX=/usr -DCONTRAIL_ELFUTILS=ON \
	                           -DCONTRAIL_PYTHON_DIR=lib/python3/dist-packages)
	cpack --config build/package/CPackConfig.cmake

clean:
	rm -rf build
