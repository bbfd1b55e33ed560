"""Write a file completely or not at all, and classify the paths that can be written.

The content goes to a temporary file in the same directory, which is then renamed. A crash, a
full disk or Ctrl-C therefore leaves the previous file intact.
"""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from lda_trace.errors import InputError, attach_error_path
from lda_trace.writers.checksum_footer import append_footer

type ContentWriter = Callable[[IO[bytes]], object]

_STDOUT_DESCRIPTOR = 1
_STDERR_DESCRIPTOR = 2


def write_atomically(
    path: Path,
    write_content: ContentWriter,
    footer: bytes,
    find_conflict: Callable[[], str | None] | None = None,
) -> None:
    """Create or replace the file `path`. If `path` is a stream, write to it with no footer.

    Args:
        path: The destination. If it is a symbolic link, the link's target is replaced.
        write_content: Writes the content to the open file that it is given.
        footer: The checksum footer to append, with its checksum still a placeholder.
        find_conflict: Returns why `path` must not be replaced, or None. It is called just before
            the rename, because the user may have edited the file while the content was computed.

    Raises:
        InputError: There is a conflict, so the new file was given another name, or writing to a
            stream failed.
        OSError: Writing to a regular file failed.
    """
    if is_stream(path):
        _write_to_stream(path, write_content)
        return
    with _create_temporary_file(path) as temporary_path:
        with temporary_path.open("r+b") as file:
            write_content(file)
            append_footer(file, footer)
            file.flush()
            os.fsync(file.fileno())
        conflict = find_conflict() if find_conflict else None
        if conflict:
            alternative_path = _find_unused_path(path)
            shutil.move(temporary_path, alternative_path)
            raise InputError(
                f"This file {conflict}. It was not replaced; the new file is {alternative_path}."
            )
        temporary_path.replace(resolve_links(path))


def check_writable(path: Path) -> None:
    """Raise InputError or OSError if `path` cannot be written, even with --force."""
    if path.is_dir():
        raise InputError("This path is a directory. Give the path of a file.")
    if not path.exists() and not resolve_links(path).parent.is_dir():
        raise InputError("The parent directory does not exist. Create it first.")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError("This file is read-only. Choose another path.")
    if not is_stream(path):
        # Permission bits can mislead, so test the directory by creating a file in it.
        with _create_temporary_file(path):
            pass


def is_stream(path: Path) -> bool:
    """Return whether `path` is a device, a pipe or an open file, none of which can be replaced."""
    if _find_open_descriptor(path) is not None:
        return True
    return path.exists() and not path.is_file()


def is_same_file(first_path: Path, second_path: Path) -> bool:
    """Return whether two paths name the same file or directory, which need not exist yet."""
    if first_path.exists() and second_path.exists():
        return first_path.samefile(second_path)
    return resolve_links(first_path) == resolve_links(second_path)


def resolve_links(path: Path) -> Path:
    """Return the absolute form of `path`, with every symbolic link followed."""
    return Path(os.path.realpath(path))


def _write_to_stream(path: Path, write_content: ContentWriter) -> None:
    descriptor = _find_open_descriptor(path)
    # Opening an open file again by name would truncate a file that the shell's `>>` appends to.
    stream = path.open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb")
    with attach_error_path(path, "The output is incomplete: {}."), stream:
        write_content(stream)


def _find_open_descriptor(path: Path) -> int | None:
    """Return the open file descriptor that `path` refers to, as /dev/stdout or /dev/fd/3 does."""
    match = re.fullmatch(r"/dev/fd/(\d{1,9})", str(path))
    candidates = [int(match[1])] if match else [_STDOUT_DESCRIPTOR, _STDERR_DESCRIPTOR]
    for descriptor in candidates:
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _find_unused_path(path: Path) -> Path:
    """Return the first of `name-2.ext`, `name-3.ext`, ... that does not exist."""
    number = 2
    while True:
        candidate = path.with_stem(f"{path.stem}-{number}")
        if not os.path.lexists(candidate):
            return candidate
        number += 1


@contextmanager
def _create_temporary_file(path: Path) -> Iterator[Path]:
    """Yield an empty file with the directory and permissions of `path`.

    It is deleted on exit, unless it was renamed. The `tempfile` module is not used, because on
    Windows it tries 2³¹ names in a directory that denies access.
    """
    temporary_path = resolve_links(path).with_name(f".lda-trace-{os.urandom(6).hex()}.tmp")
    try:
        temporary_path.touch(exist_ok=False)
        if path.exists():
            shutil.copymode(path, temporary_path)
        yield temporary_path
    finally:
        temporary_path.unlink(missing_ok=True)
