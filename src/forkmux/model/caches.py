"""Ignored files that tools make again by themselves, and so are nobody's work."""

import re

_FOLDERS = """
    __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .venv venv .eggs htmlcov
    .pytype .pyre .import_linter_cache node_modules .next .nuxt .svelte-kit .turbo .vite .astro
    .parcel-cache .angular .nyc_output .pnpm-store .cache coverage .gradle target build dist
"""
_FILES = r".*\.(py[co]|egg-info|tsbuildinfo|o|class)|\.(coverage(\..*)?|eslintcache|DS_Store)"


def is_cache(path: str) -> bool:
    """By the names that the common tools use."""
    return any(part in _FOLDERS.split() or re.fullmatch(_FILES, part) for part in path.split("/"))
