"""torch.compile: forward, backward and update as one graph, with a C++ wrapper."""

import numpy as np
import torch
import torch.nn.functional as F
from torch._inductor.cpu_vec_isa import pick_vec_isa
from torch.fx.experimental.proxy_tensor import make_fx

from timing import graph, main

assert pick_vec_isa(), "Inductor found no vector instructions, and would write scalar code"


def sgd(rate):
    return lambda parameter, grad, *unused: parameter.sub_(rate * grad)


def adam(rate):
    def update(parameter, grad, mean, mean_square, beta_powers):
        mean.lerp_(grad, 0.1)
        mean_square.lerp_(grad * grad, 0.001)
        scale = (mean_square * (1 / (1 - beta_powers[1]))).sqrt() + 1e-8
        parameter.sub_(rate / (1 - beta_powers[0]) * mean / scale)

    return update


def training(update, loss, parameters, *data):
    def whole_step(parameters, means, mean_squares, beta_powers, data):
        leaves = [parameter.detach().requires_grad_() for parameter in parameters]
        value = loss(leaves, *data)
        grads = torch.autograd.grad(value, leaves)
        # These are running products, because Inductor would repeat a pow() for every element.
        beta_powers[0].mul_(0.9)
        beta_powers[1].mul_(0.999)
        for each in zip(parameters, grads, means, mean_squares):
            update(*each, beta_powers)
        return value.detach()

    parameters, data = ([torch.from_numpy(x) for x in arrays] for arrays in (parameters, data))
    means, mean_squares = ([torch.zeros_like(x) for x in parameters] for _ in range(2))
    state = parameters, means, mean_squares, [torch.ones(()), torch.ones(())], data
    traced = make_fx(whole_step, tracing_mode="fake")(*state)
    compiled = torch.compile(traced, fullgraph=True, dynamic=False, options={"cpp_wrapper": True})
    return lambda i: compiled(*state)


def mlp_bf16(steps, x, labels, *parameters):
    def loss(parameters, h, labels):
        with torch.autocast("cpu", torch.bfloat16):
            for w, b in zip(parameters[:-2:2], parameters[1:-2:2]):
                h = F.linear(h, w, b).relu()
            return F.cross_entropy(F.linear(h, *parameters[-2:]), labels)

    return training(adam(1e-3), loss, parameters, x, labels)


def parts_of(csr):
    return csr.indices, csr.indptr, csr.data


def multiply(x, columns, offsets, values):
    """PyTorch's fastest sparse product. Inductor's own, from index_add, uses atomics."""
    return F.embedding_bag(
        columns, x.detach(), offsets, mode="sum", per_sample_weights=values, include_last_offset=True
    )


class Propagate(torch.autograd.Function):
    """A product with a graph, whose backward uses a transpose that was made once."""

    @staticmethod
    def forward(ctx, x, matrix, transpose):
        ctx.transpose = transpose
        return multiply(x, *matrix)

    @staticmethod
    def backward(ctx, grad):
        return multiply(grad, *ctx.transpose), None, None


def gcn(steps, entries, values, features, labels, *parameters):
    def loss(parameters, features, labels, *parts):
        hidden = Propagate.apply(features @ parameters[0], parts[:3], parts[3:]).relu()
        return F.cross_entropy(Propagate.apply(hidden @ parameters[1], parts[:3], parts[3:]), labels)

    matrix = graph(entries, values, len(features))
    return training(adam(0.01), loss, parameters, features, labels, *parts_of(matrix), *parts_of(matrix.T.tocsr()))


class Attend(torch.autograd.Function):
    """Backward is written by hand, over a transpose that was made once. Inductor then fuses the sampled products,
    and no row is scattered."""

    @staticmethod
    def forward(ctx, q, k, v, pattern):
        rows, columns, offsets = pattern[:3]
        scores = (q[rows] * k[columns]).sum(1)
        weights = (scores - torch.segment_reduce(scores, "max", offsets=offsets, unsafe=True)[rows]).exp()
        weights = weights / torch.segment_reduce(weights, "sum", offsets=offsets, unsafe=True)[rows]
        output = multiply(v, columns, offsets, weights)
        ctx.saved = q.detach(), k.detach(), v.detach(), weights, output.detach(), *pattern
        return output

    @staticmethod
    def backward(ctx, grad):
        q, k, v, weights, output, rows, columns, offsets, *transpose, order = ctx.saved
        score_grads = weights * ((grad[rows] * v[columns]).sum(1) - (grad * output).sum(1)[rows])
        return (
            multiply(k, columns, offsets, score_grads),
            multiply(q, *transpose, score_grads[order]),
            multiply(grad, *transpose, weights[order]),
            None,
        )


def attention(steps, entries, values, q, k, v, target):
    def loss(parameters, target, *pattern):
        return F.mse_loss(Attend.apply(*parameters, pattern), target)

    matrix = graph(entries, values, len(q))
    matrix.data = np.arange(matrix.nnz)  # so that the transpose's values are the order of its entries
    pattern = *matrix.tocoo().coords, matrix.indptr, *parts_of(matrix.T.tocsr())
    return training(sgd(100), loss, (q, k, v), target, *pattern)


main(mlp_bf16=mlp_bf16, gcn=gcn, attention=attention)
