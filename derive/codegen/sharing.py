"""What printed statements compute more than once is computed once, just before it is first needed."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence, Set

_FREE = (
    *("Block", "unrounded", "carried", "as_matrix", "np.ones", "np.zeros", "sparse.eye_array"),
    *("range", "zip", "xp.asarray", "xp.unstack"),
)


def shared(statements: Sequence[str], name_for: Callable[[str], str], cheap: Set[str] = frozenset()) -> list[str]:
    """`name_for` gives an unused name for the text of an expression. One of `cheap` names alone is left as it is."""
    statements = list(statements)
    while True:
        found = [list(_computations(ast.parse(statement), statement, cheap)) for statement in statements]
        counts = Counter(text for each in found for text, _ in each)
        if not (repeated := [text for text, count in counts.items() if count > 1]):
            return statements
        longest = max(repeated, key=len)
        places, name = [[node for text, node in each if text == longest] for each in found], name_for(longest)
        statements = [_replaced(statement, nodes, name) for statement, nodes in zip(statements, places, strict=True)]
        statements.insert(next(k for k, nodes in enumerate(places) if nodes), f"{name} = {longest}")


def _computations(
    node: ast.AST, source: str, cheap: Set[str], looped: Set[str] = frozenset()
) -> Iterator[tuple[str, ast.expr]]:
    """In the order of the text. What stands in a loop, and does not depend on its variable, counts twice."""
    if isinstance(node, ast.GeneratorExp | ast.ListComp):
        looped = looped | {name for loop in node.generators for name in re.findall(r"\w+", ast.unparse(loop.target))}
    whole = node.value if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant) else node
    is_work = isinstance(whole, ast.BinOp) or (isinstance(whole, ast.Call) and ast.unparse(whole.func) not in _FREE)
    if is_work and isinstance(node, ast.expr):
        names = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
        if names - cheap and not names & looped:
            yield from [(source.encode()[node.col_offset : node.end_col_offset].decode(), node)] * (1 + bool(looped))
    for child in ast.iter_child_nodes(node):
        yield from _computations(child, source, cheap, looped)


def _replaced(statement: str, nodes: Sequence[ast.expr], name: str) -> str:
    source = statement.encode()
    for node in sorted(set(nodes), key=lambda node: -node.col_offset):
        source = source[: node.col_offset] + name.encode() + source[node.end_col_offset :]
    return re.sub(rf"(?<![\w\])])\({name}\)", name, source.decode())
