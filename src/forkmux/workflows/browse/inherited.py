"""Showing a passage once in a search, however many forks have inherited it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from forkmux.model import passages
from forkmux.model.conversation import Tree
from forkmux.model.passages import Match, Query
from forkmux.store.search_index import Index
from forkmux.workflows.browse.indexing import Listed


def ancestors(tree: Tree, found: Mapping[str, Listed], keys: Iterable[str]) -> dict[str, list[str]]:
    """The keys of those above each of these conversations."""
    by_id = {one.conversation.id: key for key, one in found.items() if one.conversation}
    rows = ((key, found[key].conversation) for key in keys)
    lines = {key: tree.lineage(row)[:-1] if row else [] for key, row in rows}
    return {key: [by_id[c.id] for c in line if c.id in by_id] for key, line in lines.items()}


def matches(
    index: Index, query: Query, keys: list[str], above: Mapping[str, list[str]]
) -> Iterator[tuple[str, Match]]:
    """Of these hits, those with a matching line of their own, each with the best such line.

    An inherited line is its ancestor's. If that is not among the hits, it is the first fork's.
    """
    hits, shown = set(keys), defaultdict[str, set[str]](set)

    def is_match(line: str) -> bool:
        return passages.OPEN in line or any(symbol in line for symbol in query.symbols)

    @cache
    def matching_lines(key: str) -> set[str]:
        return set(filter(is_match, index.marked(key, query).splitlines()))

    for key in keys:
        marked, repeated = index.marked(key, query), set[str]()
        for ancestor in above[key]:
            repeated |= matching_lines(ancestor) if ancestor in hits else shown[ancestor]
        own = set(filter(is_match, marked.splitlines())) - repeated
        if repeated and not own:
            continue
        for ancestor in set(above[key]) - hits:
            shown[ancestor] |= own & matching_lines(ancestor)
        yield key, passages.best_match(_without(marked, repeated), query.symbols)


def _without(marked: str, lines: set[str]) -> str:
    """Their ends stay, since those count the turns."""
    pairs = zip(marked.splitlines(), marked.splitlines(keepends=True), strict=True)
    return "".join(whole[len(line) :] if line in lines else whole for line, whole in pairs)
