"""Rows so small beside a huge one, such as a fill value, that they look like its rounding errors.

Those that determine a direction which the huge rows leave open are split off as a term of their own.
"""

from functools import partial
from typing import Any

import numpy as np

from numeric.routines.cost_terms.cost_term import CostTerm
from numeric.routines.deficient.subspace import Split
from numeric.routines.primitives.arrays import Array
from numeric.routines.primitives.multiword import Words
from numeric.routines.primitives.precise_products import words_product
from numeric.routines.unrounded import words_of


def dwarfed_rows(term: CostTerm, units: Array, split: Split) -> list[CostTerm]:
    """The rows orthogonal to the directions `split.unseen` and the other rows, as two terms, if both exist."""
    # A row can pass for rounding and yet see a direction only if it has entries far below their columns.
    if not term.may_have_entries_below(max(2.0**-26, 2.0**55 * split.misfit * split.exact)):
        return []
    unseen, exact = [units * word for word in split.unseen], split.exact
    if term.separable:
        return parted_rows(term, unseen, exact)
    if term.weight.definite and parted_rows(term.bare(), unseen, exact):
        raise ValueError(f"the rows of {term.name} differ too much in size for a full weight; look for outliers")
    return []


def parted_rows(term: CostTerm, unseen: Words, exact: bool) -> list[CostTerm]:
    if len(parts := term.parted(partial(plainly_seeing, unseen[0]))) == 2:
        return parts
    # Where the large rows are dependent only to within rounding, the directions carry that error into the small ones.
    faint, share = (2.0**-6, 2.0**-70) if exact else (2.0**-16, 2.0**-36)
    limits = faint * (term.norms[:, None] * np.abs(unseen[0])).max(axis=0) / term.height**0.5
    # A row may be faint along one direction and huge along another. Then one direction is taken at a time.
    for taken in (slice(None), *(slice(k, k + 1) for k in range(len(limits)))):
        parts = term.parted(partial(faintly_seeing, [word[:, taken] for word in unseen], limits[taken], share))
        if len(parts) == 2 or (not parts and taken.start is None):
            return parts
    return []


def plainly_seeing(directions: Array, term: CostTerm) -> Any:
    """A column of booleans: whether the row's product with some direction is more than what cancelling leaves."""
    parts = (part for part, _, _ in term.chunks(term.bulk))
    seen = (np.abs(part @ directions) > 2.0**-20 * (abs(part) @ np.abs(directions)) + 2.0**-400 for part in parts)
    return np.concatenate([each.any(axis=1, keepdims=True) for each in seen])


def faintly_seeing(directions: Words, limits: Array, share: float, term: CostTerm) -> Any:
    """The same for nearly collinear columns: |x|ᵀ|d| is below the limit, and |xᵀd| is more than this share of it."""
    found, start = np.zeros((term.height, 1), dtype=bool), 0
    for part, _, _ in term.chunks(term.bulk):
        gross = abs(part) @ np.abs(directions[0])
        is_faint = (gross > 0) & (gross < limits)
        if (rows := np.flatnonzero(is_faint.any(axis=1))).size:
            words = [word[start : start + len(gross)][rows] for word in words_of(term.whole_matrix)]
            net = np.abs(words_product(words, directions)[0]) * (
                1 if term.factors is None else term.factors[start + rows]
            )
            found[start + rows, 0] = (is_faint[rows] & (net > share * gross[rows] + 2.0**-400)).any(axis=1)
        start += len(gross)
    return found
