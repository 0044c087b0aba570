"""SparseProp: a linear layer with a sparse weight, forward and with both gradients."""

import torch
from sparseprop.modules import SparseLinear

from timing import main


def linear(steps, weight, x, gradient):
    layer = SparseLinear(torch.from_numpy(weight))
    x = torch.from_numpy(x).flatten(0, 1).requires_grad_()
    gradient = torch.from_numpy(gradient).flatten(0, 1)
    return lambda i: torch.autograd.grad(layer(x), (x, *layer.parameters()), gradient)[0]


main(linear=linear)
