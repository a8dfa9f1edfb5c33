"""Open forks that change the same files, and so are likely to conflict."""

from collections import defaultdict
from collections.abc import Iterable

from forkmux.model.conversation import Conversation
from forkmux.workflows.browse.entry import Overlap, Summary


def find(forks: Iterable[tuple[Conversation, Summary]]) -> dict[str, tuple[Overlap, ...]]:
    """By the fork's id. The entrants of one race are meant to change the same files."""
    changers: dict[tuple[str, str], list[Conversation]] = defaultdict(list)
    for fork, summary in forks:
        paths = {path for file in summary.files for path in (file.path, file.renamed_from) if path}
        for path in sorted(paths):
            changers[summary.repository, path].append(fork)
    shared: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for (_, path), sharers in changers.items():
        for fork in sharers:
            for other in sharers:
                if other is not fork and (fork.race is None or fork.race != other.race):
                    shared[fork.id][other.name].append(path)
    return {
        key: tuple(Overlap(name, tuple(sorted(paths))) for name, paths in sorted(others.items()))
        for key, others in shared.items()
    }
