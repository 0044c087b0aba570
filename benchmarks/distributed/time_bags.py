"""time_bags.py RANKS: the same as time_bags.cc, with DistributedDataParallel on Gloo."""

import os
import statistics
import sys
import tempfile
import time

import torch

ROWS, BAGS, STEPS = 1_000_000, 2048, 60


def counter(path, label):
    with open(path) as lines:
        return next(int(line.split()[1]) for line in lines if line.split()[0] == label)


def time_steps(rank, ranks, meeting):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.set_num_threads(1)
    torch.distributed.init_process_group("gloo", f"file://{meeting}", rank=rank, world_size=ranks)
    at_start = counter("/proc/self/status", "VmHWM:")
    torch.manual_seed(rank)
    uniform = torch.rand(STEPS, BAGS // ranks, 20, dtype=torch.float64)
    ids = (uniform**3 * ROWS).long() * 2654435761 % ROWS
    target = torch.rand(BAGS // ranks, 64)
    table = torch.nn.EmbeddingBag(ROWS, 64, mode="sum", sparse=True)
    model = torch.nn.parallel.DistributedDataParallel(table)
    optimizer = torch.optim.Adagrad(model.parameters(), lr=0.01)

    # Gloo counts no bytes, so these are the loopback's, of all ranks.
    sent_before = counter("/proc/net/dev", "lo:")
    times = []
    for batch in ids:
        start = time.perf_counter()
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(model(batch), target).backward()
        optimizer.step()
        times.append(1000 * (time.perf_counter() - start))
    sent = (counter("/proc/net/dev", "lo:") - sent_before) / ranks / STEPS / 1e6
    if rank == 0:
        print(statistics.median(times), sent, (counter("/proc/self/status", "VmHWM:") - at_start) / 1024)
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    count = int(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.spawn(time_steps, (count, folder + "/meeting"), count)
