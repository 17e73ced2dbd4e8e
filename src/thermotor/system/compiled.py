"""How hot loops are compiled."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., object])


def kernel(function: _Function) -> _Function:
    """Compile with numba: cached on disk, and run without the GIL.

    Kernels do not check their indices. A kernel calls only kernels of its own module, because numba's
    cache does not notice changes to other files.
    """
    return _compile(function, nogil=True)


def short_kernel(function: _Function) -> _Function:
    """For a few microseconds of work, which is less than it costs to hand the GIL to another thread."""
    return _compile(function, nogil=False)


def _compile(function: _Function, *, nogil: bool) -> _Function:
    # Reordering sums lets them vectorise. The other fast-math flags would assume that NaN never occurs.
    compile_ = numba.njit(cache=True, nogil=nogil, error_model="numpy", fastmath={"reassoc", "contract"})
    return cast(_Function, compile_(function))
