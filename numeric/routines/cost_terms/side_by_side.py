"""Dense matrices that stand side by side, as X does beside a column of ones, and are never copied whole."""

import numpy as np

from numeric.routines.primitives.arrays import Array


class SideBySide:
    """Joined only for the rows that are asked for."""

    def __init__(self, parts: list[Array]) -> None:
        self.parts, self.shape = parts, (len(parts[0]), sum(part.shape[1] for part in parts))

    def __getitem__(self, rows: slice) -> Array:
        return np.concatenate([part[rows] for part in self.parts], axis=1)

    def products(self, rows: slice, target: Array) -> tuple[Array, Array]:
        """AᵀA and Aᵀ·target for these rows, part by part."""
        parts = [part[rows] for part in self.parts]
        upper = {(i, j): a.T @ b for i, a in enumerate(parts) for j, b in enumerate(parts) if i <= j}
        places = range(len(parts))
        gram = np.block([[upper[i, j] if i <= j else upper[j, i].T for j in places] for i in places])
        return gram, np.vstack([part.T @ target[rows] for part in parts])
