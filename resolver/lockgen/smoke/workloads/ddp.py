"""Workload: training in two processes."""

import os

from lockgen.smoke.results import Json
from lockgen.smoke.run import BATCH, RANKS, Run, expect
from lockgen.smoke.workloads.plain_torch import fit_points, perceptron, points


def train_ddp(run: Run) -> Json:
    import torch
    import torch.distributed as distributed

    rank = RANKS.index(run.options.worker)
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if gpus:
        run.device = f"cuda:{rank % gpus}"
        torch.cuda.set_device(run.device)
    # NCCL refuses two ranks on one GPU.
    backend = "nccl" if gpus >= len(RANKS) else "gloo"
    meeting = "file://" + os.path.abspath("rendezvous")
    distributed.init_process_group(backend, init_method=meeting, rank=rank, world_size=len(RANKS))
    dataset = points()
    model = torch.nn.parallel.DistributedDataParallel(
        perceptron().to(run.device), device_ids=[rank % gpus] if gpus else None
    )
    sampler = torch.utils.data.DistributedSampler(dataset)
    learned = fit_points(run, model, torch.utils.data.DataLoader(dataset, BATCH, sampler=sampler))
    mine = torch.nn.utils.parameters_to_vector(model.parameters()).detach()
    first = mine.clone()
    distributed.broadcast(first, 0)
    expect(torch.allclose(mine, first), "the ranks ended with different weights")
    distributed.barrier()
    del model  # It holds the process group, whose threads must end before the interpreter does.
    distributed.destroy_process_group()
    return dict(learned, backend=backend)
