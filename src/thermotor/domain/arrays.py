"""The array types that cross boundaries."""

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]
#: A field of heat. A palette's levels stay bytes, which makes each pass over a whole frame several times quicker.
Heat = Bytes | Floats
