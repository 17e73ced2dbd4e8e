"""Settings of the interpreter and the allocator for a process that handles thousands of frames a second."""

import ctypes
import gc
import platform
import sys

# From glibc's malloc.h.
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8


def tune_before_start() -> None:
    # numba would load SciPy and a second BLAS, if they are installed, for functions that no kernel calls.
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]
    # A worker gives the GIL up many times a frame, and each time a busy scrape could keep it for this long.
    sys.setswitchinterval(0.001)
    if platform.libc_ver()[0] == "glibc":
        # By default each thread has a heap of its own, and frames go back to the kernel only to be asked for again.
        libc = ctypes.CDLL(None)
        for option, value in ((_ARENA_MAX, 2), (_MMAP_THRESHOLD, 8 * 2**20), (_TRIM_THRESHOLD, 16 * 2**20)):
            libc.mallopt(option, value)


def tune_after_start() -> None:
    """Walking the objects that the imports made takes the garbage collector longer than a frame lasts."""
    gc.collect()
    gc.freeze()
