import pytest

from derive.notation import read


@pytest.fixture
def parse():
    """From a formula and its hypotheses, parted by semicolons, to a statement or a term and the facts."""

    def parsed(formula, given=""):
        reading = read([formula], given.split("; ") if given else [])
        [item] = reading.items
        return item[0] if isinstance(item, tuple) else item, reading.scope.facts

    return parsed
