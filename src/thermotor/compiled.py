"""How hot loops are compiled, and the array types that they take."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]
Ints = NDArray[np.int32]

_Function = TypeVar("_Function", bound=Callable[..., object])


def kernel(function: _Function) -> _Function:
    """Compile with numba: cached on disk, and run without the GIL.

    Kernels do not check their indices. A kernel calls only kernels of its own module, because numba's
    cache does not notice changes to other files.
    """
    # Reordering sums lets them vectorise. The other fast-math flags would assume that NaN never occurs.
    compile_ = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
    return cast(_Function, compile_(function))
