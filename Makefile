PYTHON ?= python3
TASKS := demo test install docs benchmarks

.PHONY: $(TASKS)

$(TASKS):
	$(PYTHON) dev.py $@
