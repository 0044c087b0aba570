"""solve_side.py FILE cholesky|lu PEER: prints what time_solve prints, for PARDISO, CHOLMOD or SuperLU.

With only FILE and SIDE DIMENSIONS, as in `solve_side.py grid.mtx 40 3`, it writes the Laplacian of that grid.
"""

import ctypes
import functools
import re
import sys
import time

import numpy as np
import scipy.io
import scipy.sparse
import scipy.sparse.linalg

ANALYSE_FACTOR_SOLVE, FACTOR_SOLVE, SOLVE = 13, 23, 33


def with_factors(factorize):
    """A vector gets new factors, and a matrix of right sides takes the last ones."""
    kept = []

    def solve(b):
        if b.ndim == 1:
            kept.clear()
            kept.append(factorize())
        return kept[0].solve(b)

    return solve


def pardiso(a, is_cholesky):
    mkl = ctypes.CDLL(sys.base_prefix + "/lib/libmkl_rt.so")
    a = scipy.sparse.triu(a, format="csr") if is_cholesky else a.tocsr()
    kind, handle, options, error = 2 if is_cholesky else 11, np.zeros(64, np.int64), np.zeros(64, np.int32), np.zeros(1, np.int32)
    mkl.pardisoinit(handle.ctypes, ctypes.byref(ctypes.c_int(kind)), options.ctypes)
    options[[1, 34]] = 3, 1  # parallel nested dissection; indices from zero
    phases = [SOLVE, FACTOR_SOLVE, ANALYSE_FACTOR_SOLVE]

    def solve(b):
        x = np.empty_like(b)
        arguments = handle, 1, 1, kind, phases.pop(), len(b), a.data, a.indptr, a.indices, 0, b.size // len(b), options, 0, b, x, error
        mkl.pardiso(*(ctypes.byref(ctypes.c_int(v)) if isinstance(v, int) else v.ctypes for v in arguments))
        assert error[0] == 0
        return x

    return solve


def cholmod(a, is_cholesky):
    """It chooses between AMD and METIS itself. It starts afresh each time: scikit-sparse's
    `factorize` on a kept analysis took ten times as long as that."""
    from sksparse.cholmod import cho_factor

    return with_factors(lambda: cho_factor(a))


def superlu(a, is_cholesky):
    """SciPy cannot keep an analysis. A symmetric matrix is much faster in SuperLU's mode for those."""
    is_symmetric = (a != a.T).nnz == 0
    options = dict(permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}) if is_symmetric else {}
    return with_factors(lambda: scipy.sparse.linalg.splu(a, **options))


def megabytes(field):
    with open("/proc/self/status") as status:
        return int(re.search(field + r":\s*(\d+)", status.read())[1]) / 1024


path, method, peer = sys.argv[1:]
if method.isdigit():
    line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (int(method),) * 2)
    scipy.io.mmwrite(path, functools.reduce(scipy.sparse.kronsum, [line] * int(peer)), symmetry="symmetric")
    sys.exit()

prepare = {"PARDISO": pardiso, "CHOLMOD": cholmod, "SuperLU": superlu}[peer]
prepare(scipy.sparse.eye_array(2, format="csc"), method == "cholesky")(np.ones(2))  # loads the library
a = scipy.sparse.csc_array(scipy.io.mmread(path))
b = a.sum(1)
solve = prepare(a, method == "cholesky")
with open("/proc/self/clear_refs", "w") as peak:
    peak.write("5")  # so that the peak from reading the file does not count
at_start = megabytes("VmRSS")


def timed(right):
    start = time.perf_counter()
    solution = solve(right)
    print(f"{1000 * (time.perf_counter() - start):.1f}", end=" ")
    return solution


timed(b)
x = timed(b)
peak = megabytes("VmHWM") - at_start
timed(np.asfortranarray(a @ np.random.randn(len(b), 32)))
error = abs(a @ x - b).max() / (abs(a).sum(1).max() * abs(x).max() + abs(b).max())
print(f"{peak:.0f} {error:.0e}")
