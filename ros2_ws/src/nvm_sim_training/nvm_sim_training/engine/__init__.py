"""Our own physics and depth rays, as kernels over tensors on a CPU or a GPU. It trains."""
