"""Options that several commands take, and the groups in which `--help` lists them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, override

import click
from click import Option

from lda_trace.errors import InputError, emit_notice
from lda_trace.model.notation import NOTATION_PRESETS
from lda_trace.render.formats import OutputFormat
from lda_trace.text_utils import join_items


class GroupedCommand(click.Command):
    """A command whose `--help` lists its options under headings.

    `option_groups` maps each heading to its options, and also adds them to the command.
    """

    def __init__(
        self, *args: Any, option_groups: Mapping[str, Sequence[Option]], **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.option_groups = option_groups
        for group in option_groups.values():
            self.params.extend(group)

    @override
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, group in self.option_groups.items():
            help_records = [option.get_help_record(ctx) for option in group]
            with formatter.section(heading):
                formatter.write_dl([record for record in help_records if record is not None])


def make_choice_option(name: str, choices: Sequence[str], help: str, metavar: str = "") -> Option:
    """Return an option that takes one of `choices`, in upper or lower case."""
    choice_type = click.Choice(choices, case_sensitive=False)
    return Option([name], type=choice_type, metavar=metavar or "|".join(choices), help=help)


def make_format_option(*format_names: str) -> Option:
    """Return a --format option that accepts `format_names`."""
    help_text = f"{join_items(format_names, 'or')}."
    return make_choice_option("--format", format_names, help_text, metavar="NAME")


def make_single_use_option(*names: str, **settings: Any) -> Option:
    """Return an option that is an error to repeat. By default, click silently keeps the last value.

    `names` and `settings` are the arguments of `click.Option`, with the long name last.
    """

    def get_single_value(
        ctx: click.Context, parameter: click.Parameter, values: tuple[object, ...]
    ) -> object:
        if len(values) > 1:
            raise InputError(f"{names[-1]} is given {len(values)} times. Give it only once.")
        return values[0] if values else None

    return Option(names, multiple=True, callback=get_single_value, **settings)


# click does not check the path, because the readers and writers give more specific errors.
PATH_TYPE = click.Path(path_type=Path, readable=False)

SWEEPS = Option(
    ["--sweeps"], type=int, metavar="N", help="N sweeps over the tokens, in place of one."
)
SHOW = Option(["--show"], metavar="N|N-M|last|none|all", help="Only these sweeps.")
TOKEN = Option(["--token"], multiple=True, metavar="A|C-F|3:17", help="Only these tokens.")
DOC = Option(["--doc"], multiple=True, metavar="N|NAME", help="Only this document.")
WORD = Option(["--word"], multiple=True, metavar="W", help="Only this word.")
VISIT = Option(["--visit"], multiple=True, metavar="H|C-F|all", help="Sample no other tokens.")
DRAW = make_choice_option(
    "--draw", ["sample", "argmax"], "Draw at random, or take the heaviest topic."
)

DIGITS = Option(["--digits"], type=int, metavar="N", help="Show N decimal places, not 3.")
FRACTIONS = Option(["--fractions"], is_flag=True, help="Show exact fractions.")
VIEW = make_choice_option(
    "--view", ["lists", "tables"], "Show each topic's words, or tables of counts."
)
NOTATION = Option(
    ["--notation"], metavar="NAME", help=f"Symbols: {join_items(NOTATION_PRESETS, 'or')}."
)

PROBLEM_HEADING = "The problem (these override FILE)"
PROBLEM_OPTIONS = [
    Option(["--topics"], metavar="K|NAMES", help="How many topics, or their names: sport,law."),
    Option(["--alpha"], metavar="A", help='α for each topic: 0.1, 1/3, or a list, "0.5 2".'),
    Option(["--beta"], metavar="B", help="β for each word."),
    Option(["--seed"], type=int, metavar="N", help="The seed of the random numbers."),
    Option(["--random-start"], is_flag=True, default=None, help="Ignore the file's assignments."),
    Option(
        ["--count-from"], type=int, metavar="0|1", help="The first topic's and document's number."
    ),
]

CORPUS_HEADING = "Reading a corpus (text, a folder, CSV, TSV, LDA-C, UCI or a MALLET state)"
CORPUS_OPTIONS = [
    Option(["--read-as"], metavar="KIND", help="yaml, text, csv, tsv, ldac, uci or mallet."),
    make_single_use_option("--text-column", metavar="HEADING|N", help="The column with the text."),
    Option(["--name-column"], metavar="HEADING|N", help="The column with the documents' names."),
    Option(
        ["--vocabulary"], type=PATH_TYPE, metavar="FILE", help="For LDA-C and UCI: a word a line."
    ),
    make_single_use_option(
        "--stopwords", type=PATH_TYPE, metavar="FILE", help="Drop the words in FILE."
    ),
    Option(["--drop-top"], type=int, metavar="N", help="Drop the N most frequent words."),
    Option(["--min-count"], type=int, metavar="N", help="Drop words seen under N times."),
]


def replace_empty_tuples(keywords: Mapping[str, object]) -> dict[str, Any]:
    """Return `keywords` for the API, with None where click gives () for an omitted option."""
    return {name: None if value == () else value for name, value in keywords.items()}


def warn_if_rounding_ignored(format: str | None, keywords: Mapping[str, object]) -> None:
    """Emit a Notice if `keywords` has --digits or --fractions, but `format` is JSON."""
    has_rounding_option = keywords["digits"] is not None or keywords.get("fractions")
    if format == OutputFormat.JSON and has_rounding_option:
        emit_notice("--digits and --fractions have no effect on JSON, which has full precision.")
