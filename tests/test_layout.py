"""The rules of the layout that import-linter cannot state."""

from collections import Counter

import grimp

from rig.world import REPOSITORY


def test_no_module_is_in_a_circle_of_imports():
    graph = grimp.build_graph("forkmux", cache_dir=None)
    circular = [
        module
        for module in sorted(graph.modules)
        if graph.find_upstream_modules(module) & graph.find_downstream_modules(module)
    ]
    assert circular == []


def test_no_folder_of_source_has_more_than_twenty_modules():
    modules = (REPOSITORY / "src").rglob("[!_]*.py")
    sizes = Counter(path.parent for path in modules)
    assert [folder for folder, size in sizes.items() if size > 20] == []
