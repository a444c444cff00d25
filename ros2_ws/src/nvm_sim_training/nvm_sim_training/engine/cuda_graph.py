"""A step of many small kernels, recorded once on a GPU and then replayed as one."""

from collections.abc import Callable

import torch

_WARM_UP = 3  # Calls, in which kernels compile and libraries choose their algorithms.


class CudaGraphed:
    """`step` must keep all its state in tensors that it changes in place, and read none of them
    on the host. On a CPU it is simply called.
    """

    def __init__(self, step: Callable[[], None], device: str) -> None:
        self._step, self._on_gpu, self._calls = step, torch.device(device).type == "cuda", 0
        self._graph: torch.cuda.CUDAGraph | None = None

    def __call__(self) -> None:
        self._calls += 1
        if not self._on_gpu or self._calls <= _WARM_UP:
            self._step()
            return
        if self._graph is None:
            self._graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self._graph, capture_error_mode="relaxed"):
                self._step()
        self._graph.replay()
