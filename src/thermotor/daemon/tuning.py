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
    # A worker releases the GIL many times a frame. At Python's default, a scrape could keep it for 5 ms each time.
    sys.setswitchinterval(0.001)
    if platform.libc_ver()[0] == "glibc":
        # Share two heaps among the threads, and keep freed frames for reuse. By default, each costs page faults.
        libc = ctypes.CDLL(None)
        for option, value in ((_ARENA_MAX, 2), (_MMAP_THRESHOLD, 8 * 2**20), (_TRIM_THRESHOLD, 16 * 2**20)):
            libc.mallopt(option, value)


def tune_after_start() -> None:
    """Hide what the imports made from the garbage collector, which would take longer than a frame to walk it."""
    gc.collect()
    gc.freeze()
