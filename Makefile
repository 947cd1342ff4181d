PYTHON ?= python3
# Development is pinned; the package itself accepts 2.11 and later.
TORCH ?= torch==2.13.0
BIN := .venv/bin
export ORT_DISABLE_TELEMETRY := 1
# The tests start many processes, and each would compile every module again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow lint reference benchmark builtin

demo: .venv/has-train
	$(BIN)/seqloom predict builtin:ner --text "I have flight to New York at 5pm."
	$(BIN)/seqloom redact --text "Ms. Okafor, 92, was seen at Mercy General on March 5, 2024 for Crohn's disease." \
		--text "我昨天去阿春海產餐廳吃飯後開始不舒服，電話0912345678"
	$(BIN)/seqloom train tag examples/travel.jsonl --vectors none --out build/travel --overwrite
	$(BIN)/seqloom predict build/travel --text "I have flight to New York at 5pm." --text "我明天下午三點飛台北。"
	$(BIN)/seqloom train classify examples/reviews.csv --vectors none --out build/reviews --overwrite
	$(BIN)/seqloom predict build/reviews --text "The soup was wonderful." --text "服務很差，不會再來。"

test: .venv/has-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-slow: .venv/has-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile -m slow

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: .venv/has-dev
	$(BIN)/python docs/reference/generate.py

benchmark: .venv/has-benchmarks
	$(if $(CORPORA),,$(error Name the folder of corpora: make benchmark CORPORA=path))
	$(BIN)/python -m benchmarks "$(CORPORA)" $(PARTS)

builtin: .venv/has-recipe
	$(if $(CORPORA),,$(error Name the folder of corpora: make builtin CORPORA=path))
	$(BIN)/python -m recipes.ner "$(CORPORA)"

$(BIN)/python:
	$(PYTHON) -m venv .venv

# One marker file for each installed extra.
.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet $(TORCH) --editable ".[$*]"
	touch $@
