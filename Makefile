BIN := .venv/bin
CANDIDATES := $(PYTHON) python3 python3.12 python3.11
SUITABLE := import sys, ensurepip; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 12))

ifeq ($(shell uname -m),x86_64)
# .venv gets its own ROS 2, as wheels. One that the shell has sourced would clash with it.
RUNTIME := demo
PREFIXES := /opt/ros $(filter-out /usr /usr/local,$(subst :, ,$(AMENT_PREFIX_PATH)))
without_ros = $(shell printf %s '$(1)' | tr : '\n' | grep -vF $(PREFIXES:%=-e %/) | paste -sd:)
export PATH := $(call without_ros,$(PATH))
export LD_LIBRARY_PATH := $(call without_ros,$(LD_LIBRARY_PATH))
unexport PYTHONPATH AMENT_PREFIX_PATH CMAKE_PREFIX_PATH COLCON_PREFIX_PATH RMW_IMPLEMENTATION
unexport ROS_DISTRO ROS_LOCALHOST_ONLY ROS_DISCOVERY_SERVER _ROS_WHEELS_BOOTSTRAP_COMPLETE
else
# There are no such wheels here, so source Jazzy. Its modules need the system's packages.
RUNTIME := sim
VENV_FLAGS := --system-site-packages
endif

.PHONY: setup demo test test-slow

setup: .venv/everything-installed

# The demo needs no torch, which is by far the largest download.
demo: .venv/runtime-installed
	$(BIN)/nvm demo $(ARGS)

# The tests marked `flaky` run alone: real-time nodes' watchdogs would trip under the others' load.
define run_tests
$(BIN)/pytest -m 'flaky and $(1)'
$(BIN)/pytest -m 'not flaky and $(1)' -n 2 --dist loadfile
endef

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
ifdef ARGS
	$(BIN)/pytest $(ARGS)
else
	$(call run_tests,not slow)
endif

test-slow: setup
	$(call run_tests,slow)

.venv/pyvenv.cfg:
	@for python in $(CANDIDATES); do \
	  $$python -c '$(SUITABLE)' 2>/dev/null && exec $$python -m venv $(VENV_FLAGS) .venv; \
	done; \
	echo "NVM needs Python 3.11 or 3.12 with venv: run 'sudo apt install python3.12-venv' (python3.11-venv on Ubuntu 22.04 and Debian 12), or pass PYTHON=/path/to/python." >&2; \
	exit 1

.venv/runtime-installed: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/pip install --quiet --disable-pip-version-check -e '.[$(RUNTIME)]'
	@touch $@

# The shipped weights were trained and exported with this release of torch.
.venv/everything-installed: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/pip install --quiet --disable-pip-version-check torch==2.13.0 -e '.[$(RUNTIME),train,dev]'
	@touch $@ .venv/runtime-installed
