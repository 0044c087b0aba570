"""CHOLMOD and SuperLU, on OpenBLAS: ordering, factoring and one solve."""

import numpy as np
from scipy.sparse.linalg import splu
from sksparse.cholmod import cho_factor

from timing import laplacian, main


def cholesky(steps, b):
    a, b = laplacian(len(b)), b.astype(np.float64)
    return lambda i: cho_factor(a, order="metis").solve(b)


def lu(steps, b):
    """SuperLU is told that the pattern is symmetric, and to pivot on the diagonal."""
    a, b = laplacian(len(b)), b.astype(np.float64)
    return lambda i: splu(a, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}).solve(b)


main(cholesky=cholesky, lu=lu)
