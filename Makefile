BIN := .venv/bin
# With a ROS 2 installation sourced, its rclpy is used in place of the wheels.
RUNTIME := $(if $(ROS_DISTRO),sim,demo)
CANDIDATES := $(PYTHON) python3 python3.12 python3.11
SUITABLE := import sys, ensurepip; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 12))

.PHONY: setup demo test

setup: .venv/everything-installed

# The demo needs no torch, which is by far the largest download.
demo: .venv/runtime-installed
	$(BIN)/nvm demo $(ARGS)

# The tests marked `flaky` run real-time nodes, whose watchdogs would trip under the others' load.
test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
ifdef ARGS
	$(BIN)/pytest $(ARGS)
else
	$(BIN)/pytest -m flaky
	$(BIN)/pytest -m 'not flaky' -n 2 --dist loadfile
endif

.venv/pyvenv.cfg:
	@for python in $(CANDIDATES); do \
	  $$python -c '$(SUITABLE)' 2>/dev/null && exec $$python -m venv .venv; \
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
