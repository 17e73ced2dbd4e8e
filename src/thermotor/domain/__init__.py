"""Values that cross boundaries. Nothing here loads numba or OpenCV, or does I/O."""
