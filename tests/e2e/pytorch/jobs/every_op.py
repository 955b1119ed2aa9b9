"""Three ranks make each kind of op once, and check that its result is right."""

import time

import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as functional

dist.init_process_group("gloo")
rank, ranks = dist.get_rank(), dist.get_world_size()
after, before = (rank + 1) % ranks, (rank - 1) % ranks


def own(count, dtype=torch.float32):
    return torch.full((count,), rank, dtype=dtype)


def blocks(count):
    return [own(count) for _ in range(ranks)]


total = own(1)
dist.all_reduce(total)
assert total.item() == 3
dist.all_reduce(own(2, torch.int64), dist.ReduceOp.MAX, async_op=True).wait()
dist.broadcast(own(3), 1)
dist.reduce(own(4), 2)
dist.all_gather(blocks(5), own(5))
dist.all_gather_into_tensor(own(6 * ranks), own(6))
dist.reduce_scatter_tensor(own(7), own(7 * ranks))
dist.all_to_all_single(own(8 * ranks), own(8 * ranks))
dist.all_to_all_single(own(6), own((rank + 1) * ranks), [1, 2, 3], [rank + 1] * ranks)
dist.gather(own(9), blocks(9) if rank == 0 else None, 0)
dist.scatter(own(10), blocks(10) if rank == 0 else None, 0)
with torch.inference_mode():
    dist.barrier()
dist.monitored_barrier()
assert functional.all_reduce(own(11), "sum", dist.group.WORLD).sum().item() == 33
assert functional.reduce_scatter_tensor(own(12 * ranks), "sum", 0, dist.group.WORLD).sum().item() == 36

pair = dist.new_group([0, 2])
if rank != 1:
    dist.broadcast(own(13), 2, pair)

ring = [dist.P2POp(dist.isend, own(14), after, tag=5), dist.P2POp(dist.irecv, own(14), before, tag=5)]
for work in dist.batch_isend_irecv(ring):
    work.wait()

# Rank 1 waits for the first message, and finds the second there.
if rank == 0:
    time.sleep(1)
    dist.send(own(15), 1)
    dist.send(own(16), 1, tag=1)
elif rank == 1:
    assert dist.recv(own(15)) == 0
    work = dist.irecv(own(16), 0, tag=1)
    time.sleep(1)
    work.wait()
dist.barrier()
dist.destroy_process_group()
