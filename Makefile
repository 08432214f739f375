PYTHON ?= python3
BIN := .venv/bin
# cpu or cu126 takes that build of PyTorch, in place of PyPI's for CUDA 13.
BUILD := $(GAITPRIVACY_TORCH)
INSTALLED := .venv/installed$(addprefix -,$(BUILD))

.PHONY: install run test test-fast lint benchmark

install: $(INSTALLED)

run: install
	$(BIN)/snakemake --cores all
	@echo "Open $(CURDIR)/results/report.html"

# Three workers keep two cores busy while one waits for Slurm or a browser. In the files' own
# order, the short unit tests come last and fill the end.
test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --durations 25 --numprocesses 3 --dist loadfile --no-loadscope-reorder

test-fast: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 tests/unit/core tests/unit/data \
		tests/unit/study/test_study.py tests/unit/study/test_recordings.py \
		tests/unit/stages/test_scores.py --ignore-glob '*/test_video*'

benchmark: install
	$(BIN)/python -m benchmarks $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakemake --lint

# The versions are those of the conda environment, so that both ways give the same tables.
$(INSTALLED): pyproject.toml envs/gaitprivacy.yaml
	$(PYTHON) -m venv .venv
	sed -n 's/^ *- \(.*==.*\)/\1/p' envs/gaitprivacy.yaml > .venv/constraints.txt
ifneq ($(BUILD),)
	$(BIN)/python -m pip install --no-deps --index-url https://download.pytorch.org/whl/$(BUILD) \
		$$(sed -n 's/^torch\(vision\)\?==.*/&+$(BUILD)/p' .venv/constraints.txt)
endif
	$(BIN)/python -m pip install --constraint .venv/constraints.txt --editable '.[dev]'
	rm -f .venv/installed-*
	touch $@
