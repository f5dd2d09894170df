"""Finding routines by name, and the source of just those that a module reaches."""

import ast
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import NamedTuple

_PACKAGE = "numeric.routines"
_PROMISES = "numeric.promises"
# What generated functions may name besides routines.
_OWN_IMPORTS = {
    "np": ("numpy", "", "np"),
    "sparse": ("scipy", "sparse", ""),
    "ArrayLike": ("numpy.typing", "ArrayLike", ""),
    "NDArray": ("numpy.typing", "NDArray", ""),
    "Annotated": ("typing", "Annotated", ""),
    "Any": ("typing", "Any", ""),
    "partial": ("functools", "partial", ""),
}

Import = tuple[str, str, str]  # module, the name taken from it or "", and an alias or ""


class RoutineSource(NamedTuple):
    module: str
    source: str
    uses: tuple[str, ...]


class _Index:
    """The top-level names of all the routines' files. A standalone module puts them in one namespace."""

    def __init__(self, paths: dict[str, Traversable]) -> None:
        self.definitions: dict[str, RoutineSource] = {}  # each after those that it needs when it is defined
        self.imports = dict(_OWN_IMPORTS)
        self._binders = dict.fromkeys(_OWN_IMPORTS, "generated code")
        self._paths, self._unread = paths, set(paths)
        for module in sorted(paths):
            self._read(module)

    def _read(self, module: str) -> None:
        if module not in self._unread:
            return
        self._unread.remove(module)
        text = self._paths[module].read_text(encoding="utf-8")
        lines = text.split("\n")
        for node in ast.parse(text).body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                for name, imported in _bound(node):
                    self._import(module, name, imported)
            else:
                definition = _source(module, node, lines)
                for name in _defined(node):
                    self._claim(module, name)
                    self.definitions[name] = definition

    def _import(self, module: str, name: str, imported: Import) -> None:
        origin, taken, _ = imported
        if origin in self._paths and name == taken:
            self._read(origin)
        elif origin.startswith((_PACKAGE, ".")):
            raise ImportError(f"{module} must import each routine by its own name, from the full path of its file")
        elif origin != _PROMISES and self.imports.get(name) != imported:
            self._claim(module, name)
            self.imports[name] = imported

    def _claim(self, module: str, name: str) -> None:
        if name in self._binders:
            raise ImportError(f"{name} means one thing in {self._binders[name]} and another in {module}; rename one")
        self._binders[name] = module


@cache
def _index(portable: bool) -> _Index:
    if portable:
        return _Index({"numeric.portable": files("numeric") / "portable.py"})
    return _Index(dict(_modules(files(_PACKAGE), _PACKAGE)))


def _modules(folder: Traversable, package: str) -> Iterator[tuple[str, Traversable]]:
    for path in folder.iterdir():
        if path.is_dir():
            yield from _modules(path, f"{package}.{path.name}")
        elif path.name.endswith(".py"):
            yield f"{package}.{path.name.removesuffix('.py')}", path


def _bound(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, Import]]:
    origin = "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else ""
    for alias in node.names:
        yield alias.asname or alias.name, (origin or alias.name, alias.name if origin else "", alias.asname or "")


def _defined(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return [node.name]
    local = {name for each in ast.walk(node) if isinstance(each, ast.comprehension) for name in ast.walk(each.target)}
    names = (name for name in ast.walk(node) if isinstance(name, ast.Name) and name not in local)
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


def _source(module: str, node: ast.stmt, lines: list[str]) -> RoutineSource:
    """With the comments above it, and without the promise that it declares, which nothing reads at run time."""
    decorators = getattr(node, "decorator_list", [])
    first = min(each.lineno for each in (node, *decorators)) - 1
    while lines[first - 1].startswith("#"):
        first -= 1
    kept = dict(enumerate(lines[first : node.end_lineno], first + 1))
    for declaration in [each for each in decorators if ast.unparse(each).startswith("declares(")]:
        decorators.remove(declaration)
        kept = {k: line for k, line in kept.items() if not declaration.lineno <= k <= declaration.end_lineno}
    return RoutineSource(module, "\n".join(kept.values()), tuple(names_used(node)))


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


def routine_homes(portable: bool = False) -> dict[str, str]:
    """The module of each routine."""
    return {name: definition.module for name, definition in _index(portable).definitions.items()}


def reached(names: Iterable[str], portable: bool = False) -> dict[str, RoutineSource]:
    """The routines among these names, and all that those use in turn, in an order in which they can be defined."""
    definitions = _index(portable).definitions
    found: set[str] = set()
    pending = list(names)
    while pending:
        if (name := pending.pop()) in definitions and name not in found:
            found.add(name)
            pending += definitions[name].uses
    return {name: definition for name, definition in definitions.items() if name in found}


def imports_of(names: Iterable[str], portable: bool = False) -> set[Import]:
    return {_index(portable).imports[name] for name in names if name in _index(portable).imports}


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
