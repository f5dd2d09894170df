"""The sizes that generated code uses, read from its arrays."""

from collections.abc import Collection, Iterator, Sequence

from derive.codegen.expressions import is_matrix
from derive.codegen.lines import Line, code, quoted
from derive.codegen.names import Names
from derive.terms import ONE, Op, Size, Term

Axis = tuple[Term, int]


def size_lines(symbols: Sequence[Term], names: Names, checked: bool, square: Collection[Term] = ()) -> list[Line]:
    return [line for text in size_statements(symbols, names, checked, checked, square) for line in code(text)]


def size_statements(
    symbols: Sequence[Term], names: Names, tested: bool, compared: bool, square: Collection[Term] = ()
) -> list[str]:
    """Read the sizes that the code uses from the arrays.

    If `tested`, see that a size such as 3 or n − 1 is right; and if `compared`, that all arrays agree.
    """
    axes: dict[Size, list[Axis]] = {}
    for symbol in symbols:
        sizes = [size for size in symbol.shape if size != ONE]
        for axis, size in enumerate(sizes[:1] if symbol in square else sizes):
            axes.setdefault(size, []).append((symbol, axis))
    known = {str(symbol.data) for symbol in symbols if symbol.op is Op.SIZE}
    sources: dict[Size, str] = {}
    for size in sorted(axes, key=lambda size: not size.name):
        if len(size.names) == 1 and not size.is_product and size.names[0] not in known:
            known.add(size.names[0])
            sources[size] = size.names[0]
    derived = [size for size in axes if size not in sources and tested and set(size.names) <= known]
    tests = [line for size in derived for line in _size_tests(size, axes[size][: None if compared else 1], names)]
    lines = []
    for size, places in axes.items():
        read = _read(places, names, compared and len(places) > 1)
        if sources.get(size) in names.sizes_used:
            lines.append(f"{names.size_name(sources[size])} = {_solved(size, read)}")
        elif compared and len(places) > 1 and size not in derived:
            lines.append(read)
    return lines + tests


def _read(places: Sequence[Axis], names: Names, compare: bool) -> str:
    if compare:
        return f"same_size({', '.join(f'({quoted(names.of(s))}, {names.of(s)}, {axis})' for s, axis in places)})"
    symbol, axis = places[0]
    return f"{names.of(symbol)}.shape[{axis}]"


def _solved(size: Size, read: str) -> str:
    """n, from an axis whose length is kn + c."""
    shifted = f"{read} {'-' if size.constant > 0 else '+'} {abs(size.constant)}" if size.constant else read
    multiple = size.multiples[0][1]
    return shifted if multiple == 1 else f"({shifted}) // {multiple}"


def _size_tests(size: Size, places: Sequence[Axis], names: Names) -> Iterator[str]:
    for symbol, axis in places:
        name = names.of(symbol)
        what = ("rows", "columns")[axis] if is_matrix(symbol.shape) else "entries"
        index = -1 if axis else 0
        yield (f"require({name}.shape[{index}] == {names.size(size)}, {quoted(f'{name} must have {size} {what}')})")
