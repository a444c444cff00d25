"""Training in several processes: our own, or those of `torchrun`. With one, this does nothing."""

import multiprocessing
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import torch

# An optimiser imports this, and its default arguments then keep the group of that moment alive.
# That group's threads can abort the process as it exits.
import torch.distributed.nn
from torch import distributed

from nvm_perception.errors import InputError
from nvm_perception.files.runs import end_with_parent, leave_stopping_to_parent

Done = TypeVar("Done")

_LEAST_BATCH = 12  # Samples, on one rank.
_LEAST_ROBOTS = 8


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def rank_count() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def own_share(total: int) -> int:
    """This rank's share of `total` robots or samples: equal for all, and at least one."""
    return max(total // rank_count(), 1)


def own_batch(total: int) -> int:
    """This rank's share of a batch. On many ranks the whole grows, as slivers learn badly."""
    return max(-(-total // rank_count()), min(total, _LEAST_BATCH))


def summed(*values: float) -> list[float]:
    """Each value added up over the ranks. All of them must call this."""
    totals = torch.tensor(values, dtype=torch.float64)
    if distributed.is_initialized():
        distributed.all_reduce(totals)
    return totals.tolist()


def average_gradients(network: torch.nn.Module) -> None:
    if distributed.is_initialized():
        gradients = [weights.grad for weights in network.parameters() if weights.grad is not None]
        joined = torch.cat([gradient.flatten() for gradient in gradients]) / rank_count()
        distributed.all_reduce(joined)
        parts = joined.split([gradient.numel() for gradient in gradients])
        for gradient, mean in zip(gradients, parts, strict=True):
            gradient.copy_(mean.view(gradient.shape))


def share_first_weights(network: torch.nn.Module) -> None:
    if distributed.is_initialized():
        for weights in network.parameters():
            shared = weights.data.contiguous()
            distributed.broadcast(shared, 0)
            weights.data.copy_(shared)


def default_workers(device: str, robots: int | None = None) -> int:
    """A process for each core: threads would share only the physics and the larger layers."""
    cores = min(torch.get_num_threads(), len(os.sched_getaffinity(0))) if device == "cpu" else 1
    return min(cores, max(robots // _LEAST_ROBOTS, 1)) if robots else cores


@contextmanager
def _group(device: str, **place: Any) -> Iterator[None]:
    distributed.init_process_group("gloo" if device == "cpu" else "cpu:gloo,cuda:nccl", **place)
    try:
        yield
    except RuntimeError as error:
        if "gloo" not in str(error).lower():
            raise
        raise InputError("another process of this run has ended: go on with --resume") from None
    finally:
        distributed.destroy_process_group()


def _follow(work: Callable[[], object], threads: int, **place: Any) -> None:
    end_with_parent()
    leave_stopping_to_parent()
    torch.set_num_threads(threads)
    with suppress(InputError), _group("cpu", **place):  # The first rank reports it.
        work()


def on_every_rank(work: Callable[[], Done], device: str, workers: int) -> Done:
    """Do `work` here and in `workers` - 1 new processes, unless `torchrun` started the ranks."""
    with ExitStack() as stack:
        if int(os.environ.get("WORLD_SIZE", "1")) > 1:
            if device == "cuda":
                torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
            stack.enter_context(_group(device))
        elif workers > 1:
            if device != "cpu":
                raise InputError("--workers is for the CPU: start several GPUs with torchrun")
            os.environ["GLOO_SOCKET_IFNAME"] = "lo"
            meeting = f"file://{stack.enter_context(TemporaryDirectory())}/ranks"
            place = {"init_method": meeting, "world_size": workers}
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads := max(torch.get_num_threads() // workers, 1))
            for number in range(1, workers):
                process = multiprocessing.get_context("spawn").Process(
                    target=_follow, args=(work, threads), kwargs=place | {"rank": number}
                )
                process.start()
                stack.callback(process.join)
                stack.callback(process.kill)
            stack.enter_context(_group(device, rank=0, **place))
        return work()
