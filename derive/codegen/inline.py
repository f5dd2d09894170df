"""Finding routines by name, and the source of just those that a module reaches."""

import ast
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

_PACKAGE = "numeric.routines"
# What generated functions may name besides routines.
_OWN_IMPORTS = {
    "np": ("numpy", "", "np"),
    "sparse": ("scipy", "sparse", ""),
    "ArrayLike": ("numpy.typing", "ArrayLike", ""),
    "NDArray": ("numpy.typing", "NDArray", ""),
    "Any": ("typing", "Any", ""),
    "partial": ("functools", "partial", ""),
}

Import = tuple[str, str, str]  # module, the name taken from it or "", and an alias or ""


@dataclass(frozen=True)
class RoutineSource:
    module: str
    source: str
    uses: tuple[str, ...]


@dataclass(frozen=True)
class _Index:
    definitions: dict[str, RoutineSource]  # each after those that it needs when it is defined
    imports: dict[str, Import]


@cache
def _index() -> _Index:
    index = _Index({}, dict(_OWN_IMPORTS))
    seen: set[str] = set()

    def visit(module: str) -> None:
        seen.add(module)
        text = (files(_PACKAGE) / f"{module.removeprefix(_PACKAGE + '.')}.py").read_text(encoding="utf-8")
        lines = text.split("\n")
        for node in ast.parse(text).body:
            if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith(_PACKAGE):
                if node.module not in seen:
                    visit(node.module)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                index.imports.update(_bound(node))
            else:
                definition = RoutineSource(module, _with_comments(node, lines), tuple(names_used(node)))
                index.definitions.update(dict.fromkeys(_defined(node), definition))

    for name in sorted(path.name for path in files(_PACKAGE).iterdir() if path.name.endswith(".py")):
        if (module := f"{_PACKAGE}.{name.removesuffix('.py')}") not in seen:
            visit(module)
    return index


def _bound(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, Import]]:
    for alias in node.names:
        module, name = (node.module or "", alias.name) if isinstance(node, ast.ImportFrom) else (alias.name, "")
        yield alias.asname or alias.name, (module, name, alias.asname or "")


def _defined(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return [node.name]
    return [name.id for name in ast.walk(node) if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store)]


def _with_comments(node: ast.stmt, lines: list[str]) -> str:
    first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))) - 1
    while lines[first - 1].startswith("#"):
        first -= 1
    return "\n".join(lines[first : node.end_lineno])


def names_used(node: ast.AST) -> Iterator[str]:
    """The names that the code reads from outside itself."""
    if isinstance(node, ast.Name):
        yield node.id
    elif isinstance(node, ast.FunctionDef):
        inner = [each for statement in (node.args, *node.body) for each in ast.walk(statement)]
        local = {each.arg for each in inner if isinstance(each, ast.arg)}
        local |= {each.id for each in inner if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}
        for child in ast.iter_child_nodes(node):
            yield from (name for name in names_used(child) if child not in node.body or name not in local)
    else:
        for child in ast.iter_child_nodes(node):
            yield from names_used(child)


def routine_homes() -> dict[str, str]:
    """The module of each routine."""
    return {name: definition.module for name, definition in _index().definitions.items()}


def reached(names: Iterable[str]) -> dict[str, RoutineSource]:
    """The routines among these names, and all that those use in turn, in an order in which they can be defined."""
    definitions = _index().definitions
    found: set[str] = set()
    pending = list(names)
    while pending:
        if (name := pending.pop()) in definitions and name not in found:
            found.add(name)
            pending += definitions[name].uses
    return {name: definition for name, definition in definitions.items() if name in found}


def imports_of(names: Iterable[str]) -> set[Import]:
    return {_index().imports[name] for name in names if name in _index().imports}


def import_lines(imports: Iterable[Import]) -> list[str]:
    """In sections and in order, as isort has them."""
    sections: dict[int, dict[tuple[bool, str], list[str]]] = {}
    for module, name, alias in imports:
        root = module.split(".")[0]
        section = sections.setdefault(0 if root in sys.stdlib_module_names else 2 if root == "numeric" else 1, {})
        section.setdefault((bool(name), module), []).append((name or module) + (f" as {alias}" if alias else ""))
    lines = []
    for _, section in sorted(sections.items()):
        for (is_from, module), names in sorted(section.items()):
            names.sort(key=lambda name: (not name.isupper(), not name[0].isupper(), name.lower()))
            lines.append(f"from {module} import {', '.join(names)}" if is_from else f"import {names[0]}")
        lines.append("")
    return lines
