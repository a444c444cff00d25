"""Running a function of one robot over all of them, on whichever device holds the tensors."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

_BLOCK = 64  # Threads. Small blocks spread a few thousand robots over all of a GPU.

# They allocate nothing, so they need not count references. Inlined, their indices are constants.
scalar: Any = partial(numba.njit, fastmath=True, error_model="numpy", _nrt=False, forceinline=True)


@cache
def _on_cuda(body: Callable[..., None], scratch_size: int) -> Any:
    from numba import cuda

    @cuda.jit(fastmath=True)
    def kernel(count: int, arrays: tuple[Any, ...]) -> None:
        index: int = cuda.grid(1)  # type: ignore[call-arg]
        if index < count:
            body(index, cuda.local.array(scratch_size, numba.float32), arrays)

    return kernel


class Kernel:
    """`body(index, scratch, arrays)` for each index. `scratch` is float32 that it may use freely.

    `loop(count, scratch, arrays)` does the same on one core. It is passed in because numba caches
    only functions that are written out.
    """

    def __init__(
        self, body: Callable[..., None], loop: Callable[..., None], scratch_size: int = 1
    ) -> None:
        self._body, self._loop, self._scratch_size = body, loop, scratch_size
        self._views: dict[tuple[int, torch.Size, torch.dtype], Any] = {}

    def __call__(self, count: int, *tensors: Tensor) -> None:
        """The tensors are contiguous, and should last from call to call."""
        if not tensors[0].is_cuda:
            scratch = np.zeros(self._scratch_size, np.float32)
            self._loop(count, scratch, tuple(tensor.numpy() for tensor in tensors))
            return
        from numba import cuda

        stream = cuda.external_stream(torch.cuda.current_stream().cuda_stream)
        kernel = _on_cuda(self._body, self._scratch_size)
        kernel[-(-count // _BLOCK), _BLOCK, stream](count, tuple(map(self._view, tensors)))

    def _view(self, tensor: Tensor) -> Any:
        from numba import cuda

        key = tensor.data_ptr(), tensor.shape, tensor.dtype
        if key not in self._views:
            self._views[key] = cuda.as_cuda_array(tensor, sync=False)
        return self._views[key]
