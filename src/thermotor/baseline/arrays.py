"""Arrays as fields of a stored baseline: zlib, then base64, of little-endian values."""

import base64
import zlib
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import GetPydanticSchema
from pydantic_core import core_schema

from thermotor.domain.arrays import Doubles, Flags, Floats

_MAX_BYTES = 4 * 2**20


def _stored_as(dtype: str) -> GetPydanticSchema:
    def read(stored: Any) -> NDArray[Any]:
        try:
            unpacker = zlib.decompressobj()
            content = unpacker.decompress(base64.b64decode(stored["values"]), _MAX_BYTES)
            array = np.frombuffer(content, dtype).reshape(stored["shape"]).copy()
        except (LookupError, TypeError, zlib.error) as error:
            raise ValueError("an array cannot be unpacked") from error
        if not unpacker.eof or not np.isfinite(array).all():
            raise ValueError("an array is cut short, or holds values that are not numbers")
        return array

    def write(array: NDArray[Any]) -> dict[str, Any]:
        values = base64.b64encode(zlib.compress(array.astype(dtype).tobytes(), 1)).decode()
        return {"shape": array.shape, "values": values}

    serialiser = core_schema.plain_serializer_function_ser_schema(write)
    return GetPydanticSchema(lambda *_: core_schema.no_info_plain_validator_function(read, serialization=serialiser))


StoredFloats = Annotated[Floats, _stored_as("<f4")]
StoredDoubles = Annotated[Doubles, _stored_as("<f8")]
StoredFlags = Annotated[Flags, _stored_as("?")]


def check_shape(shape: tuple[int, ...], *arrays: NDArray[Any]) -> None:
    """Kernels do not check their indices, so a stored array must be checked before one sees it."""
    if any(array.shape != shape for array in arrays):
        raise ValueError(f"an array should have the shape {shape}")
