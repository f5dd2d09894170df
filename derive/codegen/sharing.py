"""What printed statements compute more than once is computed once, just before it is first needed."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

_FREE = ("Block", "unrounded", "carried", "as_matrix", "np.ones", "np.zeros", "sparse.eye_array")


def shared(statements: Sequence[str], name_for: Callable[[str], str]) -> list[str]:
    """`name_for` gives an unused name for the text of an expression."""
    statements = list(statements)
    while True:
        found = [list(_computations(ast.parse(statement), statement)) for statement in statements]
        counts = Counter(text for each in found for text, _ in each)
        if not (repeated := [text for text, count in counts.items() if count > 1]):
            return statements
        longest = max(repeated, key=len)
        places, name = [[node for text, node in each if text == longest] for each in found], name_for(longest)
        statements = [_replaced(statement, nodes, name) for statement, nodes in zip(statements, places, strict=True)]
        statements.insert(next(k for k, nodes in enumerate(places) if nodes), f"{name} = {longest}")


def _computations(node: ast.AST, source: str) -> Iterator[tuple[str, ast.expr]]:
    """In the order of the text. What stands in a loop may depend on its variable."""
    if isinstance(node, ast.GeneratorExp | ast.ListComp):
        return
    is_work = isinstance(node, ast.BinOp) or (isinstance(node, ast.Call) and ast.unparse(node.func) not in _FREE)
    if is_work and isinstance(node, ast.expr) and any(isinstance(each, ast.Name) for each in ast.walk(node)):
        yield source.encode()[node.col_offset : node.end_col_offset].decode(), node
    for child in ast.iter_child_nodes(node):
        yield from _computations(child, source)


def _replaced(statement: str, nodes: Sequence[ast.expr], name: str) -> str:
    source = statement.encode()
    for node in sorted(nodes, key=lambda node: -node.col_offset):
        source = source[: node.col_offset] + name.encode() + source[node.end_col_offset :]
    return re.sub(rf"(?<![\w\])])\({name}\)", name, source.decode())
