"""Ignored files that tools make again by themselves, known by the common tools' names for them."""

import os
import re

_CACHES = r"""(?x) __pycache__ | .*\.py[co] | .*\.egg-info | \.\w+_cache | \.?venv | htmlcov
    | \.(hypothesis|tox|nox|eggs|pytype|pyre|coverage(\..*)?)
    | node_modules | .*\.tsbuildinfo | \.(next|nuxt|svelte-kit|turbo|vite|astro|parcel-cache)
    | \.(angular|nyc_output|pnpm-store|eslintcache|cache|gradle|DS_Store)"""
_BUILT = r"build|dist|target|coverage|.*\.(o|class)"


def is_cache(path: str) -> bool:
    """By its own name alone: a folder above it may be source that has such a name too."""
    return re.fullmatch(_CACHES, _name(path)) is not None


def is_built(path: str) -> bool:
    return re.fullmatch(_BUILT, _name(path)) is not None


def _name(path: str) -> str:
    return os.path.basename(path.removesuffix("/"))
