"""Text that can be encoded, wherever it came from."""

import re
from typing import Any

_SURROGATE = re.compile("[\ud800-\udfff]")


def encodable(value: Any) -> Any:
    """A text, or a dictionary's keys and texts, with each lone surrogate spelled out. Other values pass unchanged.

    Python holds the undecodable bytes of a file name or an argument as surrogates, which UTF-8 and JSON refuse.
    """
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub(_spell_out, value)
    if isinstance(value, dict):
        return {encodable(key): encodable(each) for key, each in value.items()}
    return value


def _spell_out(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\x{code - 0xDC00:02x}" if 0xDC80 <= code <= 0xDCFF else f"\\u{code:04x}"
