"""Read files within a size limit, decode them, and list directories."""

import codecs
import gzip
import json
import os
import re
import zlib
from collections.abc import Collection, Iterator
from io import BufferedIOBase
from pathlib import Path
from typing import BinaryIO, NamedTuple

from lda_trace import limits
from lda_trace.errors import InputError, attach_error_path

CHUNK_BYTES = 2**16
# A token takes at least a letter and a space, so a smaller input cannot have too many tokens.
MIN_BYTES_TO_EXCEED_TOKEN_LIMIT = 2 * limits.MAX_TOKENS
_GZIP_MAGIC = b"\x1f\x8b"
_TOO_LARGE_FIX = "Use a part of the input."
_SYSTEM_FILE_NAMES = "__MACOSX", "Thumbs.db", "desktop.ini"


def read_text(path: Path, max_bytes: int) -> str:
    """Return the text of the file `path`, decoded as by `decode_stream`.

    Raises:
        InputError: The file exceeds `max_bytes`, or is not Unicode text.
        OSError: The file cannot be read.
    """
    check_byte_count(path.stat().st_size, max_bytes)
    return decode_stream(path.open("rb"), max_bytes)


def decode_stream(file: BufferedIOBase | BinaryIO, max_bytes: int) -> str:
    r"""Return the text of `file`, with every line ending converted to `\n`, and close the file.

    Raises:
        InputError: The file is too large, is gzipped, or is not in UTF-8, UTF-16 or UTF-32.
    """
    data = b"".join(iter_chunks(file, max_bytes))
    if data.startswith(_GZIP_MAGIC):
        raise InputError("This file is gzipped. Decompress it first.")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise make_encoding_error(line=data.count(b"\n", 0, error.start) + 1) from None
    if "\0" in text:  # Cyrillic in UTF-16 with no byte-order mark decodes as UTF-8 with NULs
        raise make_encoding_error(line=find_line_number(text, text.index("\0")))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def iter_text_chunks(path: Path, max_bytes: int) -> Iterator[str]:
    """Return the text of `path` in chunks. Invalid bytes are left for `read_text` to report."""
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))
    return codecs.iterdecode(iter_chunks(path.open("rb"), max_bytes), encoding, errors="replace")


def iter_chunks(file: BufferedIOBase | BinaryIO, max_bytes: int) -> Iterator[bytes]:
    """Yield the bytes of `file` in chunks, and close it.

    The size is checked while reading, because it is not known in advance for a pipe or gzip data.
    """
    byte_count = 0
    try:
        with file:
            while chunk := file.read(CHUNK_BYTES):
                byte_count += len(chunk)
                limits.check_limit(max_bytes, byte_count, "bytes read so far", _TOO_LARGE_FIX)
                yield chunk
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(
            f"This gzip file is truncated or corrupt ({error}). Copy or write it again."
        ) from None


def open_decompressed(path: Path) -> BufferedIOBase:
    """Open `path` for reading bytes, and decompress them if the file is gzipped."""
    if path.is_file():
        with path.open("rb") as file:
            is_gzipped = file.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC
    else:  # a pipe can be read only once, so rely on its name
        is_gzipped = path.suffix.lower() == ".gz"
    return gzip.GzipFile(path) if is_gzipped else path.open("rb")


def check_byte_count(byte_count: int, max_bytes: int) -> None:
    limits.check_limit(max_bytes, byte_count, "bytes", _TOO_LARGE_FIX)


def make_encoding_error(line: int | None) -> InputError:
    return InputError(
        "This is not UTF-8 text; it may be Windows-1252 or binary. Save the file as UTF-8.",
        line=line,
    )


def iter_lines(text: str) -> Iterator[str]:
    r"""Return the lines of `text`, each with its `\n`.

    Unlike `str.splitlines`, this does not split at a form feed, so line numbers match an editor's.
    """
    return (match[0] for match in re.finditer(r"[^\n]*\n|[^\n]+", text))


def find_line_number(text: str, index: int) -> int:
    """Return the number, from 1, of the line that contains `text[index]`."""
    return text.count("\n", 0, index) + 1


class DirectoryListing(NamedTuple):
    """The contents of a directory tree, in name order.

    Attributes:
        directories: The root, and each subdirectory that was searched.
        files: All other entries, including symbolic links to directories, and directories that
            the user has no permission to read.
    """

    directories: list[Path]
    files: list[Path]


def list_directory(root: Path, excluded_paths: Collection[Path]) -> DirectoryListing:
    """List `root` recursively, without hidden files, system files and `excluded_paths`."""
    listing = DirectoryListing([], [])
    excluded_real_paths = {os.path.realpath(path) for path in excluded_paths}

    def scan_directory(directory: Path) -> None:
        listing.directories.append(directory)
        for path in sorted(directory.iterdir(), key=str):
            if path.name.startswith(".") or path.name in _SYSTEM_FILE_NAMES:
                continue
            if path.is_dir() and not path.is_symlink() and os.access(path, os.R_OK | os.X_OK):
                scan_directory(path)
            elif not excluded_real_paths or os.path.realpath(path) not in excluded_real_paths:
                listing.files.append(path)

    with attach_error_path(root):
        scan_directory(root)
    return listing
