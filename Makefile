PYTHON ?= python3

.PHONY: demo test

demo: .venv/installed
	@.venv/bin/python -m demo

test: .venv/installed
	.venv/bin/python -m pytest -q -n 8 --dist worksteal

.venv/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --editable '.[test]'
	touch $@
