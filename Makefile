# The front door. CMake does the building.
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory

# $(call build,DIRECTORY,CMAKE OPTIONS)
build = cmake -S . -B $(1) $(2) --log-level=WARNING >/dev/null && cmake --build $(1) -j $(JOBS)

.PHONY: all demo test test-rtems lint bench install clean

all:
	@scripts/need build
	@$(call build,build)

demo: all
	@scripts/demo

test:
	@scripts/need build test
	@scripts/web-tools
	@$(call build,build,-DCONTRAIL_TESTS=ON)
	@$(call build,build/sanitize,-DCONTRAIL_TESTS=ON -DCONTRAIL_SANITIZE=ON)
	ctest --test-dir build --output-on-failure -j $(JOBS)
	ctest --test-dir build/sanitize --output-on-failure -j $(JOBS)
	CONTRAIL_BUILD=build pytest-3 -n $(JOBS) --dist loadfile
	CONTRAIL_BUILD=build/sanitize pytest-3 -n $(JOBS) --dist loadfile

# Needs RTEMS's tools and BSPs under RTEMS_PREFIX. See docs/rtems-port.md.
test-rtems: all
	@scripts/need test
	RTEMS_PREFIX="$(RTEMS_PREFIX)" PYTHONPATH=tests/cli pytest-3 -s -rsx tests/rtems

lint:
	@scripts/need build test lint
	@$(call build,build,-DCONTRAIL_TESTS=ON)
	scripts/lint

bench:
	@scripts/need build test bench
	@$(call build,build,-DCONTRAIL_TESTS=ON)
	@set -e; for benchmark in bench/bench_*.py; do python3 $$benchmark; done

install: all
	cmake --install build --prefix $(PREFIX)

clean:
	rm -rf build
