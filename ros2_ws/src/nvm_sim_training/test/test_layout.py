"""Imports run one way, between folders as between packages."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

SOURCE = Path(__file__).parents[2]
MODULES = {
    ".".join(file.relative_to(package).with_suffix("").parts): file
    for package in SOURCE.iterdir()
    for file in (package / package.name).rglob("*.py")
}


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


def test_no_import_runs_back_up():
    for depth in (1, 2, 3):  # Packages, their folders, and the folders in those.
        folder = {name: ".".join(name.split(".")[:-1][:depth]) for name in MODULES}
        needs = defaultdict(set)
        for name, file in MODULES.items():
            needs[folder[name]] |= {folder[one] for one in imported_by(file) if one in MODULES}
            needs[folder[name]].discard(folder[name])
        assert "nvm_perception" in needs["nvm_control" if depth == 1 else "nvm_control.robot"]
        TopologicalSorter(needs).prepare()  # It raises at a cycle, and names it.
