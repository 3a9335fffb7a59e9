"""A few rows that span all the rows of a tall matrix, without reducing the others exactly."""

from flint import fmpz_mat, nmod_mat

from exactnn.exact import linear

_PRIME = 2**61 - 1


def spanning_rows(matrix: linear.Matrix) -> list[int]:
    """The indices of independent rows of which all others are combinations.

    Rows that are independent modulo a prime are independent. They span the rest if every vector
    that is orthogonal to them is so to all.

    >>> spanning_rows([[0, 0], [1, 2], [2, 4], [1, 2 + _PRIME]])
    [1, 3]
    """
    whole = linear.integer_matrix(matrix)[0]
    width = whole.ncols()
    chosen = linear.pivot_columns(*nmod_mat(whole.transpose(), _PRIME).rref())
    while len(chosen) < width:
        part = fmpz_mat(len(chosen), width, [whole[i, j] for i in chosen for j in range(width)])
        products = whole * fmpz_mat(linear.nullspace(part)).transpose()
        if products.is_zero():
            break
        chosen.append(next(index for index, row in enumerate(products.tolist()) if any(row)))
    return chosen
