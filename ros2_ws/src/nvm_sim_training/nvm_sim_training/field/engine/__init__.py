"""Physics and depth as numba kernels. One source is compiled for the CPU or for CUDA."""
