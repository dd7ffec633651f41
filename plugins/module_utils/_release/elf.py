"""The named functions of a 64-bit, little-endian ELF file.

Not pyelftools: that takes most of a minute over the million symbols of TensorFlow's largest library.
"""

from __future__ import annotations

import mmap
import re
import struct
from collections.abc import Iterator
from pathlib import Path

_SECTION = struct.Struct("<4xI8xQQQI20x")  # type, address, offset, size, link
_SYMBOL = struct.Struct("<IBxHQQ")  # name, info, section, address, size
_SYMTAB, _DYNSYM, _FUNCTION = 2, 11, 2


def is_elf(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(6) == b"\x7fELF\x02\x01"


def functions(image: mmap.mmap, wanted: re.Pattern[bytes]) -> Iterator[tuple[int, int]]:
    """The file offset and size of each function whose name `wanted` matches."""
    (table,), (count,) = struct.unpack_from("<Q", image, 0x28), struct.unpack_from("<H", image, 0x3C)
    sections = list(_SECTION.iter_unpack(image[table : table + count * _SECTION.size]))
    by_type = {section[0]: section for section in sections}
    symbols = by_type.get(_SYMTAB) or by_type.get(_DYNSYM)
    if symbols is None:
        return
    names = sections[symbols[4]][2]
    for name, info, index, address, size in _SYMBOL.iter_unpack(image[symbols[2] : symbols[2] + symbols[3]]):
        if info & 0xF == _FUNCTION and size and 0 < index < count and wanted.match(image, names + name):
            yield address - sections[index][1] + sections[index][2], size
