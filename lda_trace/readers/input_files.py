"""Read an input of any format as a config, by calling the reader for that format."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from lda_trace import limits
from lda_trace.errors import InputError, emit_notice
from lda_trace.model.corpus import Corpus
from lda_trace.model.problem import SourceInfo
from lda_trace.readers.filesystem import decode_stream, open_decompressed
from lda_trace.readers.input_formats import (
    BAG_OF_WORDS_FORMATS,
    TABLE_FORMATS,
    InputFormat,
    detect_input_format,
    reject_other_format,
)
from lda_trace.readers.mallet_state import read_mallet_state
from lda_trace.readers.problem_file import read_problem_file
from lda_trace.readers.values import parse_integer
from lda_trace.readers.yaml_tree import YamlMapping
lazy from lda_trace.readers.bag_of_words import parse_ldac, parse_uci, read_vocabulary
lazy from lda_trace.readers.table_corpus import read_table_columns
lazy from lda_trace.readers.text_corpus import (
    build_text_corpus,
    drop_words,
    read_corpus_text,
    read_text_directory,
    split_document_lines,
)


class ReadingOptions(NamedTuple):
    """The format of an input, and the unvalidated options for reading it (None if not given)."""

    input_format: InputFormat
    read_as: object = None
    text_column: object = None  # a heading, or a column number from 1
    name_column: object = None
    vocabulary: object = None  # for LDA-C and UCI: a path, or a list of words
    stopwords: object = None  # a path, or a list of words
    drop_top: object = None
    min_count: object = None

    @property
    def auxiliary_paths(self) -> list[Path]:
        """The absolute paths of the stop word file and the vocabulary file, if given."""
        values = self.stopwords, self.vocabulary
        return [Path(value).absolute() for value in values if isinstance(value, str | PathLike)]


def split_reading_options(
    path: Path, keywords: Mapping[str, object]
) -> tuple[ReadingOptions, dict[str, object]]:
    """Split the `keywords` of `load` into the options for reading `path` and the key overrides.

    Raises:
        OSError: `path` does not exist.
        InputError: An option does not apply to the format of `path`.
    """
    path.stat()  # raises if there is no such file
    input_format = detect_input_format(path, keywords.get("read_as"))
    option_names = set(ReadingOptions._fields) - {"input_format"}
    if input_format not in BAG_OF_WORDS_FORMATS:
        option_names.remove("vocabulary")  # for other formats, it is the problem key
        if isinstance(keywords.get("vocabulary"), PathLike):
            raise InputError(
                f"--vocabulary is for files of counts, but the input is read as {input_format}. "
                "Add --read-as ldac or --read-as uci."
            )
    option_values = {name: value for name, value in keywords.items() if name in option_names}
    overrides = {name: value for name, value in keywords.items() if name not in option_names}
    options = ReadingOptions(input_format, **option_values)

    has_column_option = options.text_column is not None or options.name_column is not None
    if has_column_option and input_format not in TABLE_FORMATS:
        raise InputError(
            f"--text-column and --name-column are for tables, but the input is read as "
            f"{input_format}. If it is a table, add --read-as csv or tsv."
        )
    return options, overrides


def read_input(
    path: Path, options: ReadingOptions, overrides: Mapping[str, object]
) -> tuple[YamlMapping, SourceInfo]:
    """Return the config of the file or directory `path`, and a description of its source.

    `overrides` are not applied. They are only consulted for keys that the format lacks.
    """
    if options.input_format in (InputFormat.YAML, InputFormat.MALLET):
        return _read_problem_or_state(path, options, overrides)
    if path.is_dir():
        _require_topic_count(overrides)
        corpus, paths, notes = read_text_directory(path, options.auxiliary_paths)
    else:
        corpus = _read_corpus_file(path, options, overrides)
        paths = [path]
        notes = []
    corpus, drop_notes = drop_words(corpus, options.stopwords, options.drop_top, options.min_count)
    source = SourceInfo(
        paths=(*map(Path.absolute, paths), *options.auxiliary_paths),
        notes=(*notes, *drop_notes),
        is_text=True,
        has_dropped_words=bool(drop_notes),
    )
    return YamlMapping(documents=corpus, title=path.resolve().name), source


def _read_problem_or_state(
    path: Path, options: ReadingOptions, overrides: Mapping[str, object]
) -> tuple[YamlMapping, SourceInfo]:
    """Return the config and the source of a problem file or a MALLET state."""
    if options.stopwords is not None or options.drop_top or options.min_count:
        emit_notice(
            "--stopwords, --drop-top and --min-count have no effect: they are for text input."
        )
    is_mallet = options.input_format == InputFormat.MALLET
    config = read_mallet_state(path, overrides) if is_mallet else read_problem_file(path)
    return config, SourceInfo((path.absolute(), *options.auxiliary_paths), is_mallet=is_mallet)


def _read_corpus_file(
    path: Path, options: ReadingOptions, overrides: Mapping[str, object]
) -> Corpus:
    """Return the corpus in a file of counts, a table or a text file."""
    if options.input_format in BAG_OF_WORDS_FORMATS:
        topic_count = _require_topic_count(overrides)
        vocabulary = read_vocabulary(options.vocabulary)
        text = decode_stream(open_decompressed(path), limits.MAX_CORPUS_BYTES)
        if options.input_format == InputFormat.LDAC:
            return parse_ldac(text, vocabulary, topic_count)
        return parse_uci(text, vocabulary, topic_count)

    # A wrong format or a missing --text-column is reported before a missing --topics.
    text = read_corpus_text(path)
    if options.input_format in TABLE_FORMATS:
        texts, names = read_table_columns(
            text, options.input_format, options.text_column, options.name_column
        )
        limits.check_table_size(len(texts), _require_topic_count(overrides))
        return build_text_corpus(texts, names)
    if options.read_as is None:
        reject_other_format(text, InputFormat.TEXT)
    return build_text_corpus(split_document_lines(text, _require_topic_count(overrides)))


def _require_topic_count(overrides: Mapping[str, object]) -> int:
    """Return K for an early size check, or 1 if --topics has names or is invalid.

    Every corpus requires --topics. Its value is validated later, with the other keys.
    """
    if "topics" not in overrides:
        raise InputError(
            "--topics is required, because a corpus does not state the number of topics. "
            "Add it, as in --topics 10."
        )
    try:
        return parse_integer(overrides["topics"], ("--topics",), 1, limits.MAX_TOPICS)
    except InputError:
        return 1
