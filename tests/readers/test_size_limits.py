"""Oversized input is rejected within limits on memory and CPU time."""

import gzip
import re
import resource
import subprocess

import pytest

from tests.support import (
    PROGRAM,
)

# Each make_*_writer returns a function that writes an input to a path, so that the large contents
# are only built when their test runs.


def make_sparse_writer(byte_count):
    def write_file(path):
        with path.open("wb") as file:
            file.truncate(byte_count)

    return write_file


def make_text_writer(build_text):
    return lambda path: path.write_text(build_text())


def make_gzip_writer(repeated_bytes, megabytes):
    def write_file(path):
        one_megabyte = repeated_bytes * (10**6 // len(repeated_bytes))
        path.write_bytes(gzip.compress(one_megabyte) * megabytes)

    return write_file


def build_alias_bomb():
    """Return YAML whose nested aliases would expand to 9**29 entries."""
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 30)]
    return "\n".join(["a0: &a0 [x]", *levels])


def build_large_vocabulary():
    return " ".join(f"w{index}" for index in range(250_001))


@pytest.mark.parametrize(
    ("command", "write_input", "expected_message"),
    [
        ("run in.yaml", make_sparse_writer(256_000_001), "bytes.*maximum is 256,000,000"),
        (
            "check slides.yaml in.jsonl",
            make_sparse_writer(256_000_001),
            "bytes.*maximum is 256,000,000",
        ),
        ("run --topics 2 in.txt", make_sparse_writer(10**9 + 1), "bytes.*maximum is 1,000,000,000"),
        ("run in.gz", make_gzip_writer(b"\0", 5000), "bytes.*maximum is 1,000,000,000"),
        ("run in.gz", make_gzip_writer(b"0 NA 0 0 a 0\n", 900), "tokens.*maximum is 50,000,000"),
        (
            "run --topics 2 in.txt",
            make_text_writer(lambda: "a " * 50_000_002),
            "tokens.*maximum is 50,000,000",
        ),
        (
            "run --topics 2 in.txt",
            make_text_writer(lambda: "я " * 50_000_002),
            "tokens.*maximum is 50,000,000",
        ),
        (
            "run --topics 2 in.txt",
            make_text_writer(lambda: "a," * 51_000_000),
            "tokens.*maximum is 50,000,000",
        ),
        (
            "run --topics 2 in.txt",
            make_text_writer(lambda: "字，" * 51_000_000),
            "tokens.*maximum is 50,000,000",
        ),
        (
            "run --topics 2000 in.txt",
            make_text_writer(lambda: "a\n" * 49_000_000),
            "counts.*maximum is 500,000,000",
        ),
        (
            "run --topics 2 in.txt",
            make_text_writer(lambda: "\n" * 50_000_001),
            "documents.*maximum is 50,000,000",
        ),
        (
            "run in.yaml",
            make_text_writer(lambda: "topics: 2\ndocuments:\n- " + "a " * 50_000_002),
            "tokens",
        ),
        (
            "run in.yaml",
            make_text_writer(lambda: "topics: 2\ndocuments:\n- [" + "a," * 50_000_002 + "]"),
            "tokens",
        ),
        ("run in.yaml", make_text_writer(build_alias_bomb), "alias"),
        ("run in.yaml", make_text_writer(lambda: "[" * 10**7), "20 levels"),
        (
            "check slides.yaml in.jsonl",
            make_text_writer(lambda: '{"a":' + "[" * 10**7),
            "20 levels",
        ),
        (
            "run --topics 2000 in.txt",
            make_text_writer(build_large_vocabulary),
            "counts.*maximum is 500,000,000",
        ),
        (
            "posterior --topics 500 in.txt",
            make_text_writer(build_large_vocabulary),
            "5,000,000 states",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_oversized_input_is_rejected_within_resource_limits(
    working_directory, command, write_input, expected_message
):
    def set_resource_limits():
        resource.setrlimit(resource.RLIMIT_AS, (1_500_000_000,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    path = working_directory / command.split()[-1]
    write_input(path)
    process = subprocess.run(
        [*PROGRAM, *command.split()], capture_output=True, text=True, preexec_fn=set_resource_limits
    )
    path.unlink()
    assert process.returncode == 2
    assert re.search(expected_message, process.stderr)
