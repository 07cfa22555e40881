"""Measurements. Run each from the project root, as `python -m benchmarks.NAME`."""

import os

# Runs are spread over processes, and BLAS threads would spin against them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
