"""Codex keeps a goal by the thread's id, so a fork has none. Its history still speaks of one."""

import mmap
from pathlib import Path


def was_set(rollout: Path) -> bool:
    if not rollout.stat().st_size:
        return False
    with rollout.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        return data.rfind(b'"type":"thread_goal_updated"') >= 0
