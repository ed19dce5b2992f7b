# The checks of .ci/run that take seconds. They use the active environment's tools.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: ruff format --check
        language: system
        types: [python]
      - id: mypy
        name: mypy
        entry: mypy
        language: system
        types: [python]
        pass_filenames: false
      - id: imports
        name: imports run one way
        entry: pytest -q tests/test_imports.py
        language: system
        types: [python]
        pass_filenames: false
