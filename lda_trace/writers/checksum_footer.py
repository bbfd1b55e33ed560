"""The footer of every exported or saved file, which shows whether the file was edited since.

    # lda-trace chain=5d41402abc4b2a76 state=b9719d911017c592 steps=22 checksum=7c211433f0207159

The checksum covers every other byte of the file. The fields before it identify a saved state's
chain, or an export's kind and input file. An export from version 0.2.0 has no fields.

Each format wraps the footer in its own comment syntax. JSON has no comments, but a line may end
in whitespace, so there the fields and the checksum follow the last `}` as bits: a space for 0 and
a tab for 1.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, NamedTuple
lazy from hashlib import sha256

_HASH_DIGIT_COUNT = 16  # hexadecimal
_HASH_BIT_COUNT = 4 * _HASH_DIGIT_COUNT
_MAX_FOOTER_BYTES = 1000  # only this much of a file's end is searched
_READ_CHUNK_BYTES = 2**20

_JSON_CHECKSUM_PLACEHOLDER = b" " * _HASH_BIT_COUNT + b"\n"
_FOOTER_PATTERN = re.compile(
    rb"lda-trace(?P<fields>(?: \w+=\w+)*) checksum=(?P<checksum>[0-9a-f]{16})"
    rb"|\}(?P<field_bits>(?:[ \t]{8})*)(?P<checksum_bits>[ \t]{64})\r?\n"
)
_FIELD_PATTERN = re.compile(rb" (\w+)=(\w+)")


class _Footer(NamedTuple):
    """A footer that was found in a file."""

    fields: dict[str, str]
    checksum: bytes  # as stored: hexadecimal digits, or spaces and tabs
    checksum_offset: int  # in bytes from the start of the file


def compute_hash(chunks: Iterable[bytes | memoryview]) -> str:
    """Return the first 16 hexadecimal digits of the SHA-256 of the concatenated `chunks`."""
    hasher = sha256()
    for chunk in chunks:
        hasher.update(chunk)
    return hasher.hexdigest()[:_HASH_DIGIT_COUNT]


def format_footer(fields: Mapping[str, object]) -> str:
    """Return the text of a footer with `fields`, and zeros as the checksum's placeholder."""
    return f"lda-trace{_format_fields(fields)} checksum={'0' * _HASH_DIGIT_COUNT}"


def encode_json_footer(fields: Mapping[str, object]) -> bytes:
    """Return the equivalent of `format_footer(fields)` in spaces and tabs."""
    return _encode_whitespace(_format_fields(fields).encode()) + _JSON_CHECKSUM_PLACEHOLDER


def append_footer(file: IO[bytes], footer: bytes) -> None:
    """Append `footer` to `file`, and replace the placeholder with the file's checksum.

    Args:
        file: Open for reading and writing, and positioned at its end.
        footer: The result of `format_footer` in a comment, or of `encode_json_footer`.
    """
    if footer.endswith(_JSON_CHECKSUM_PLACEHOLDER):
        file.seek(-len(b"\n"), os.SEEK_END)  # the footer continues the last record's line
    file.write(footer)
    written_footer = _find_footer(file)
    if written_footer is not None:
        checksum = _compute_checksum(file, written_footer)
        file.seek(written_footer.checksum_offset)
        file.write(checksum)


def read_footer_fields(path: Path, *, verify_checksum: bool = False) -> dict[str, str] | None:
    """Return the fields in the footer of the file `path`, or None if it has no footer.

    With `verify_checksum`, also return None if the file was edited after it was written.
    """
    with path.open("rb") as file:
        footer = _find_footer(file)
        if footer is None:
            return None
        if verify_checksum and footer.checksum != _compute_checksum(file, footer):
            return None
    return footer.fields


def _find_footer(file: IO[bytes]) -> _Footer | None:
    """Return the last footer near the end of `file`, or None."""
    file_size = file.seek(0, os.SEEK_END)
    tail_offset = file.seek(max(file_size - _MAX_FOOTER_BYTES, 0))
    matches = list(_FOOTER_PATTERN.finditer(file.read()))
    if not matches:
        return None
    match = matches[-1]
    if match["checksum"]:
        checksum_group = "checksum"
        field_text = match["fields"]
    else:
        checksum_group = "checksum_bits"
        field_text = _decode_whitespace(match["field_bits"])
    fields = {name.decode(): value.decode() for name, value in _FIELD_PATTERN.findall(field_text)}
    return _Footer(fields, match[checksum_group], tail_offset + match.start(checksum_group))


def _compute_checksum(file: IO[bytes], footer: _Footer) -> bytes:
    """Return the checksum of `file`, in the same encoding as `footer.checksum`."""
    # Carriage returns are ignored, because git on Windows changes the line endings.
    chunks = (chunk.replace(b"\r", b"") for chunk in _iter_checksummed_chunks(file, footer))
    hex_digits = compute_hash(chunks)
    if len(footer.checksum) == _HASH_BIT_COUNT:
        return _encode_whitespace(bytes.fromhex(hex_digits))
    return hex_digits.encode()


def _iter_checksummed_chunks(file: IO[bytes], footer: _Footer) -> Iterator[bytes]:
    """Yield all the bytes of `file` except the checksum itself."""
    file.seek(0)
    while chunk := file.read(min(footer.checksum_offset - file.tell(), _READ_CHUNK_BYTES)):
        yield chunk
    file.seek(footer.checksum_offset + len(footer.checksum))
    yield file.read()


def _format_fields(fields: Mapping[str, object]) -> str:
    return "".join(f" {name}={value}" for name, value in fields.items())


def _encode_whitespace(data: bytes) -> bytes:
    """Return the bits of `data`, with a space for 0 and a tab for 1."""
    bits = "".join(f"{byte:08b}" for byte in data)
    return bits.replace("0", " ").replace("1", "\t").encode()


def _decode_whitespace(whitespace: bytes) -> bytes:
    """Return the bytes that `_encode_whitespace` encoded as `whitespace`."""
    bits = whitespace.replace(b" ", b"0").replace(b"\t", b"1")
    return bytes(int(bits[start : start + 8], 2) for start in range(0, len(bits), 8))
