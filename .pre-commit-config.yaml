# The hooks run the tools in .venv, which `make check` creates, so only pyproject.toml sets their versions.
# mypy and the tests are too slow for every commit, and are left to `make check`.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix --force-exclude
        language: system
        types: [python]
        require_serial: true
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --force-exclude
        language: system
        types_or: [python, markdown]
        require_serial: true
      - id: import-linter
        name: import-linter
        entry: .venv/bin/lint-imports
        language: system
        files: \.py$|^pyproject\.toml$
        pass_filenames: false
      - id: whitespace
        name: whitespace and conflict markers
        entry: git diff --cached --check
        language: system
        pass_filenames: false
