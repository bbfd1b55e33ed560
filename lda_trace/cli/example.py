"""`lda-trace example`: list the bundled problems, or print one."""

from pathlib import Path

import click

from lda_trace.cli import streams
from lda_trace.errors import InputError
from lda_trace.text_utils import join_items, quote_value
lazy from lda_trace.api.load import load

_PACKAGE_DIRECTORY = Path(__file__).parents[1]


@click.command(short_help="List the bundled problems, or print one to start from.")
@click.argument("name", required=False)
def example(name: str | None) -> None:
    """Print the bundled problem NAME, to save and edit. With no NAME, list them."""
    example_paths = _find_example_paths()
    if name is None:
        name_width = max(map(len, example_paths))
        streams.write_chunks(
            f"{example_name:{name_width}}  {load(path).title}\n"
            for example_name, path in example_paths.items()
        )
        return
    path = example_paths.get(name.lower().removesuffix(".yaml"))
    if path is None:
        raise InputError(
            f"There is no example {quote_value(name)}. Choose {join_items(example_paths, 'or')}."
        )
    streams.write_chunks([path.read_text("utf-8")])


def _find_example_paths() -> dict[str, Path]:
    """Return the path of each bundled problem by its name, in alphabetical order."""
    directory = _PACKAGE_DIRECTORY / "fixtures"  # in an installed wheel
    if not directory.is_dir():
        directory = _PACKAGE_DIRECTORY.parent / "fixtures"  # in a source checkout
    return {path.stem: path for path in sorted(directory.glob("*.yaml"))}
