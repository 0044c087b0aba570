"""MKL's PARDISO: ordering, factoring and one solve."""

import ctypes
import sys

import numpy as np
import scipy.sparse

from timing import laplacian, main

POSITIVE_DEFINITE = 2
ANALYSE_FACTOR_SOLVE, RELEASE = 13, -1


def cholesky(steps, b):
    mkl = ctypes.CDLL(sys.base_prefix + "/lib/libmkl_rt.so")
    a = scipy.sparse.triu(laplacian(len(b)), format="csr")
    b = b.astype(np.float64)

    def step(i):
        handle, options, error = np.zeros(64, np.int64), np.zeros(64, np.int32), np.zeros(1, np.int32)
        options[[0, 1, 34]] = 1, 3, 1  # no defaults; parallel nested dissection; indices from zero
        x = np.empty_like(b)
        for phase in ANALYSE_FACTOR_SOLVE, RELEASE:
            arguments = handle, 1, 1, POSITIVE_DEFINITE, phase, len(b), a.data, a.indptr, a.indices, 0, 1, options, 0
            arguments += b, x, error
            mkl.pardiso(*(ctypes.byref(ctypes.c_int(v)) if isinstance(v, int) else v.ctypes for v in arguments))
            assert error[0] == 0
        return x

    return step


main(cholesky=cholesky)
