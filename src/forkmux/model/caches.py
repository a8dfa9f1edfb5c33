"""Ignored files that tools make again by themselves, known by the common tools' names for them."""

import re

_CACHES = r"""(?x) __pycache__ | .*\.py[co] | .*\.egg-info | \.\w+_cache | \.?venv | htmlcov
    | \.(hypothesis|tox|nox|eggs|pytype|pyre|coverage(\..*)?)
    | node_modules | .*\.tsbuildinfo | \.(next|nuxt|svelte-kit|turbo|vite|astro|parcel-cache)
    | \.(angular|nyc_output|pnpm-store|eslintcache|cache|gradle|DS_Store)"""
_BUILT = r"build|dist|target|coverage|.*\.(o|class)"


def is_cache(path: str) -> bool:
    return any(re.fullmatch(_CACHES, part) for part in path.split("/"))


def is_generated(path: str) -> bool:
    """A cache, or what a build has made."""
    return is_cache(path) or any(re.fullmatch(_BUILT, part) for part in path.split("/"))
