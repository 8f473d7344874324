"""What a file's first bytes declare: gzip, an encoding, or a format that is not text."""

import codecs
import re

GZIP = b"\x1f\x8b"

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",  # before UTF-16's, with which it starts
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}

# In an encoding such as Latin-1 any bytes are text, so these would be read as rows of nonsense.
_BINARY_FORMATS = {
    rb"PK\x03\x04|PK\x05\x06": "a zip archive or an Excel workbook",
    rb"\xd0\xcf\x11\xe0": "an Excel workbook",
    rb"BZh[1-9](1AY&SY|\x17rE8P)": "compressed with bzip2",
    rb"\xfd7zXZ\x00": "compressed with xz",
    rb"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    rb"\x04\x22\x4d\x18": "compressed with LZ4",
    rb"\xff\x06\x00\x00sNaPpY": "compressed with Snappy",
    rb"\x1f\x8b": "compressed with gzip twice",
    rb"7z\xbc\xaf\x27\x1c": "a 7-Zip archive",
    rb"(?s).{257}ustar(\x00|  \x00)": "a tar archive",
    rb"PAR1\x15": "a Parquet file",
    rb"Obj\x01": "an Avro file",
}


def declared_encoding(start: bytes) -> str | None:
    return next((name for mark, name in _BYTE_ORDER_MARKS.items() if start.startswith(mark)), None)


def binary_format(start: bytes) -> str | None:
    return next((name for magic, name in _BINARY_FORMATS.items() if re.match(magic, start)), None)
