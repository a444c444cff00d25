"""Our matrices and images are small. A library's idle threads would spin beside the motor loop,
and on many cores would starve an evaluation's other workers.
"""

# Set them before NumPy and OpenCV load.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
