"""What the peers in Python share: the inputs that `time_workload NAME inputs` writes, and the timer."""

import math
import statistics
import sys
import time

import numpy as np
import scipy.sparse

WARM_UP_STEPS = 3
LEAST_STEPS = 8
ENOUGH_MS = 3000


def read_tensors(stream):
    while header := stream.readline().split():
        tensor = np.empty([int(size) for size in header[1:]], header[0].decode())
        assert stream.readinto(tensor) == tensor.nbytes
        yield tensor


def graph(entries, values, nodes):
    return scipy.sparse.csr_array((values, tuple(entries.reshape(2, -1).astype(np.int32))), (nodes, nodes))


def laplacian(points):
    """The 7-point Laplacian on a cube of points."""
    side = round(math.cbrt(points))
    line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (side, side))
    return scipy.sparse.kronsum(scipy.sparse.kronsum(line, line), line).tocsc()


def main(**workloads):
    """Times the workload that the command line names, and prints what time_workload prints, without the memory.

    A workload is called with the number of steps, and then the tensors in the order in which workloads.cc makes
    them. It returns a function that does step number i, and gives the tensor by which the sides are compared.
    """
    steps = int(sys.stdin.buffer.readline())
    step = workloads[sys.argv[1]](steps, *read_tensors(sys.stdin.buffer))

    # A step that Lacuna times once is repeated here if it is quick, so that loading a library does not count.
    times = []
    for i in range(max(steps, LEAST_STEPS)):
        start = time.perf_counter()
        output = step(i)
        times.append(1000 * (time.perf_counter() - start))
        if i < WARM_UP_STEPS:
            result = np.abs(np.asarray(output).ravel()[: 1 << 16]).sum(dtype=np.float64)
        del output
        timed = times[WARM_UP_STEPS:] or times
        if len(times) >= min(steps, LEAST_STEPS) and sum(timed) > ENOUGH_MS:
            break
    print(statistics.median(timed), "-", result)
