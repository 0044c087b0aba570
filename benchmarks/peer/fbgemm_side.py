"""FBGEMM's table-batched embeddings, with the optimizer fused into backward."""

import ctypes
import sysconfig
from functools import partial

# This must be loaded before torch. Otherwise it binds to the copy of FBGEMM inside libtorch, and backward runs
# reference kernels.
ctypes.CDLL(sysconfig.get_path("platlib") + "/fbgemm_gpu/fbgemm.so", ctypes.RTLD_GLOBAL)

import numpy as np
import torch
import torch.nn.functional as F
from fbgemm_gpu import split_table_batched_embeddings_ops_training as batched

from timing import main

# Only row-wise Adagrad has a JIT-compiled backward on the CPU, so that is where FBGEMM is strong.
ADAGRAD = batched.OptimType.EXACT_ADAGRAD
ROW_WISE = batched.OptimType.EXACT_ROWWISE_ADAGRAD


def training(optimizer, loss, tables, steps, ids, bag_size=1):
    """Each array of `ids` holds those of all steps for one feature."""
    module = batched.SplitTableBatchedEmbeddingBagsCodegen(
        [(*table.shape, batched.EmbeddingLocation.HOST, batched.ComputeDevice.CPU) for table in tables],
        optimizer=optimizer,
        learning_rate=0.01,
        eps=1e-10,
        stochastic_rounding=False,
        bounds_check_mode=batched.BoundsCheckMode.NONE,
    )
    for weights, table in zip(module.split_embedding_weights(), tables):
        weights.copy_(torch.from_numpy(table))
    ids = torch.from_numpy(np.hstack([feature.reshape(steps, -1) for feature in ids]))
    offsets = torch.arange(0, ids.shape[1] + 1, bag_size)

    def step(i):
        value = loss(module(ids[i], offsets))
        value.backward()
        return value.detach()

    return step


def distance_to(target):
    return partial(F.mse_loss, target=torch.from_numpy(target))


def bags(optimizer, steps, table, ids, offsets, target):
    return training(optimizer, distance_to(target), [table], steps, [ids], len(ids) // steps // len(offsets))


def factorize(optimizer, steps, users, items, user_ids, chosen, others):
    """The tables are stacked as one, since a table that two features share misses FBGEMM's JIT kernels."""

    def loss(rows):
        user, chosen, other = rows.chunk(3)
        return -F.logsigmoid((user * (chosen - other)).sum(1)).mean()

    ids = [user_ids, chosen + len(users), others + len(users)]
    return training(optimizer, loss, [np.vstack([users, items])], steps, ids)


def dlrm(steps, *inputs):
    *tables_and_ids, target = inputs
    return training(ROW_WISE, distance_to(target), tables_and_ids[::2], steps, tables_and_ids[1::2])


main(
    bags=partial(bags, ADAGRAD),
    bags_row_wise=partial(bags, ROW_WISE),
    factorize=partial(factorize, ADAGRAD),
    factorize_row_wise=partial(factorize, ROW_WISE),
    dlrm=dlrm,
)
