"""JAX: each step is one jitted function, with its state donated."""

import os

import jax
import jax.numpy as jnp
import optax

from timing import main

# JAX has no setting for its threads: it uses every core that the process may run on.
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(os.environ["OMP_NUM_THREADS"])])
jax.config.update("jax_cpu_enable_async_dispatch", False)


def on_device(tree):
    return jax.tree.map(jnp.array, tree)


def training(optimizer, loss, parameters, *data):
    @jax.jit(donate_argnums=0)
    def update(state, *data):
        parameters, moments = state
        value, grads = jax.value_and_grad(loss)(parameters, *data)
        change, moments = optimizer.update(grads, moments)
        return (optax.apply_updates(parameters, change), moments), value

    state, data = on_device(((parameters, optimizer.init(parameters)), data))

    def step(i):
        nonlocal state
        state, value = jax.block_until_ready(update(state, *data))
        return value

    return step


def chain(steps, start, w, b):
    def loss(parameters, start):
        w, b = parameters
        return jax.lax.fori_loop(0, 1000, lambda _, h: jnp.tanh(h * w + b), start).sum()

    return training(optax.sgd(0.01), loss, (w, b), start)


def mlp(steps, x, labels, *parameters):
    def loss(layers, h, labels):
        for w, b in layers[:-1]:
            h = jax.nn.relu(h @ w + b)
        w, b = layers[-1]
        return optax.softmax_cross_entropy_with_integer_labels(h @ w + b, labels).mean()

    layers = [(w.T, b) for w, b in zip(parameters[::2], parameters[1::2])]
    return training(optax.adam(1e-3), loss, layers, x, labels)


def linear(steps, weight, x, gradient):
    """A dense layer, which multiplies by the zeros of a pruned weight too."""

    @jax.jit
    def both_ways(weight, x, gradient):
        y, backward = jax.vjp(jnp.matmul, x, weight)
        return *backward(gradient), y  # XLA would drop a product that is not returned

    operands = on_device((weight.T, x.reshape(-1, x.shape[-1]), gradient.reshape(-1, len(weight))))
    return lambda i: jax.block_until_ready(both_ways(*operands))[0]


main(chain=chain, mlp=mlp, linear=linear)
