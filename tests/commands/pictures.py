"""Picture files, and some of kinds that Pillow reads but does not write."""

import io
import struct
import zlib
from collections.abc import Sequence
from typing import Any

from PIL import Image

ARGB = (0xFF0000, 0xFF00, 0xFF, 0xFF000000)


def encoded(picture: Image.Image, kind: str, **settings: Any) -> bytes:
    file = io.BytesIO()
    picture.save(file, kind, **settings)
    return file.getvalue()


def png(width: int, height: int, deflated: bytes, interlaced: bool = False) -> bytes:
    """Of 8-bit RGB."""

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, interlaced)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + deflated) + chunk(b"IEND")


def bmp(
    rows: bytes,
    width: int,
    height: int,
    bits: int,
    masks: Sequence[int] = (),
    palette: bytes = b"",
    header: int = 40,
) -> bytes:
    if header == 12:
        facts = struct.pack("<IHHHH", header, width, height, 1, bits)
    else:
        facts = struct.pack("<IiiHHI20x", header, width, height, 1, bits, 3 if masks else 0)
    facts = (facts + struct.pack(f"<{len(masks)}I", *masks)).ljust(header, b"\0") + palette
    return b"BM" + struct.pack("<I4xI", 14 + len(facts) + len(rows), 14 + len(facts)) + facts + rows


def without_segments(jpeg: bytes, *markers: int) -> bytes:
    """Drops those from before the first scan."""
    kept, at = jpeg[:2], 2
    while jpeg[at + 1] != 0xDA:
        end = at + 2 + int.from_bytes(jpeg[at + 2 : at + 4])
        kept += b"" if jpeg[at + 1] in markers else jpeg[at:end]
        at = end
    return kept + jpeg[at:]
