"""The two ways in which evaluation can end without a value, and the count of work that bounds it."""

PRECISION = 192  # bits in a ball
MOST_BITS = 12_000  # in a numerator or a denominator
MOST_ENTRIES = 250_000  # in a matrix


class NoValue(Exception):
    """Nothing may be concluded from this point. The message says why."""


class Undefined(NoValue):
    """The term does not exist here: a singular matrix is inverted, or a kink is differentiated."""


class Declined(NoValue):
    """The term may well exist here, but its value cannot be computed with certainty."""


class OutOfWork(Exception):
    """The budget is spent."""


class Budget:
    """Work is counted, never timed, so a result is the same on every machine. A unit is one small operation."""

    def __init__(self, units: int) -> None:
        self.left, self.spent = units, 0

    def spend(self, units: int) -> None:
        """Pay before the work is done. One step that is too dear is declined, and cheaper ones may follow."""
        if units > self.left:
            self.left -= self.left // 16 + 1
            raise Declined("it takes too much work") if self.left > 0 else OutOfWork()
        self.left -= units
        self.spent += units
