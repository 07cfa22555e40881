PYTHON ?= python3

.PHONY: demo test refit

demo: .venv/installed
	@.venv/bin/python -m demo

test: .venv/installed
	.venv/bin/python -m pytest -q -n 4 --dist worksteal

refit: .venv/installed
	.venv/bin/python -m benchmarks.refit

.venv/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --editable '.[test]'
	touch $@
