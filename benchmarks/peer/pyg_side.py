"""PyTorch Geometric's sampler: 1,024 seeds, 15 and then 10 neighbours, relabelled, without features."""

import pyg_lib
import torch

from timing import graph, main


def sample(steps, entries, values, x, gradient):
    """The inputs are those of `spmm`. In place of a loss, a step gives the number of entries that it drew."""
    matrix = graph(entries, values, len(x))
    offsets, columns = torch.from_numpy(matrix.indptr).long(), torch.from_numpy(matrix.indices).long()
    seeds = [torch.randperm(len(x))[:1024] for _ in range(steps)]
    return lambda i: len(pyg_lib.sampler.neighbor_sample(offsets, columns, seeds[i], [15, 10], return_edge_id=False)[0])


main(sample=sample)
