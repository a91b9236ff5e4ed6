"""From a task's `data`, `prepare`, `join`, `recode` and `where` to its table."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .definition.data_keys import Data, Join
from .definition.document import Document, Key, Mistake, parse_document
from .definition.explaining import validated
from .definition.privacy import files_may_name_people
from .definition.spec import TaskSpec
from .errors import TaskError, out_of_memory, suggest
from .files import beside
from .preparation import Preparation, nested_columns, prepared
from .sources import NAMED, Table, load_named, name_key, read_file, read_hub
from .sources.readers.platforms import refuse_qualtrics
from .sources.readers.several_files import SOURCE_FILE, files_at, is_pattern, read_files
from .stimuli.design import Design
from .stimuli.dialogues import exchanges
from .stimuli.rows import in_runs, joined, recoded, rows_where

Needed = Sequence[tuple[str, Key]]
"""Columns, each with the key that names it."""


def read_table(
    spec: TaskSpec, data: Data, needed: Needed, design: Design, document: Document
) -> tuple[Table, Preparation | None]:
    on = spec.join.on if spec.join else {}
    first_keys = [(name_key(column), ("join", "on")) for column in on]
    preparation = None
    if spec.prepare:
        preparation = _prepared(spec, spec.prepare, data, design, document)
        table: Table = preparation.table
    else:
        table = _main_table(spec, data, _names([*needed, *first_keys]), design, document)
    if spec.join:
        _check_columns([table], first_keys, design)
        table = _joined(spec, spec.join, table, needed, design, document)
    else:
        _check_columns([table], needed, design)
        table = rows_where(recoded([table], spec.recode, spec.where)[0], spec.where)
    refuse_qualtrics(table)
    return table, preparation


def _prepared(spec: TaskSpec, query: str, data: Data, design: Design, document: Document) -> Preparation:
    # The task's own columns are the query's, so they cannot help to find a header.
    nested = nested_columns(query)
    tables = {"data": _main_table(spec, data, nested, design, document)}
    for name, source in spec.tables.items():
        tables[name] = _read_data(spec, source, ("tables", name), nested, document)
    for table in tables.values():
        refuse_qualtrics(table)
    return prepared(query, tables)


def _joined(spec: TaskSpec, join: Join, first: Table, needed: Needed, design: Design, document: Document) -> Table:
    keys = [(name_key(column), ("join", "on")) for column in join.on.values()]
    second = _read_data(spec, join, ("join",), _names([*needed, *keys]), document)
    _check_columns([second], keys, design)
    _check_columns([first, second], needed, design)
    first, second = recoded([first, second], spec.recode, spec.where)
    table = joined(first, second, join.on, spec.where, _names(needed))
    if any(key[0] == "ratings" and column not in first.columns for column, key in needed):
        return replace(table, decimal=second.decimal)
    return table


def _names(needed: Needed) -> set[str]:
    return {column for column, _ in needed}


def _main_table(spec: TaskSpec, data: Data, expected: Collection[str], design: Design, document: Document) -> Table:
    dialogues = spec.dialogues
    if not dialogues:
        return _read_data(spec, data, ("data",), expected, document)
    roles = [(name_key(getattr(dialogues, role)), ("dialogues", role)) for role in ("conversation", "speaker", "text")]
    lines = _read_data(spec, data, ("data",), _names(roles), document)
    _check_columns([lines], roles, design)
    conversation, speaker, text = (column for column, _ in roles)
    return exchanges(
        lines, (conversation, speaker, text), dialogues.context_turns, dialogues.response_words, dialogues.spoken
    )


def _read_data(spec: TaskSpec, data: Data, key: Key, expected: Collection[str], document: Document) -> Table:
    """`key` is the one under which `data` stands."""
    table = replace(_read_source(data, key, expected, document.place(key)[0].parent), written=[])
    if SOURCE_FILE in table.columns and files_may_name_people(spec.prepare, spec.ratings):
        digests = sorted(table.hashes.values())
        table = replace(table, hashes={f"file {number}": digest for number, digest in enumerate(digests, 1)})
    if data.rows_per_item:
        return in_runs(table, data.rows_per_item, (*key, "rows_per_item"))
    return table


def read_source(written: str | Mapping[str, Any], expected: Collection[str]) -> Table:
    """For a table outside a task. `written` is what would follow `data:`, and paths are from the current folder."""
    if not isinstance(written, str):
        document = Document(Path("The table"), dict(written))
    elif written.startswith("{") and not Path(written).exists():
        document = parse_document(Path("The table"), written)
    else:
        document = Document(Path("The table"), {"source": written})
    data = validated(Data, document)
    try:
        table = _read_source(data, (), {name_key(column) for column in expected}, Path())
        if data.rows_per_item:
            table = in_runs(table, data.rows_per_item, ())
    except Mistake as mistake:
        raise TaskError(f"{str(mistake)[0].upper()}{str(mistake)[1:]}") from None
    except MemoryError as error:
        raise out_of_memory("the table", error) from None
    except TaskError as error:
        # A message names a key as in a task file.
        example = " Outside a task, give the table as '{source: FILE, KEY: VALUE}'."
        raise TaskError(f"{error}{example if 'under `data:`' in str(error).lower() else ''}") from None
    refuse_qualtrics(table)
    return table


def _read_source(data: Data, key: Key, expected: Collection[str], folder: Path) -> Table:
    if data.hub:
        path = beside(folder, data.hub)
        if not path.is_dir() and Path(data.hub).is_dir():  # `datasets` would take it in place of the Hub's.
            raise Mistake((*key, "hub"), f"there is no folder {path}. Paths are relative to the task file.")
        return read_hub(str(path) if path.is_dir() else data.hub, expected=expected, **data.options)
    sources = data.source or ()
    if isinstance(sources, str):
        if sources in NAMED and data.options:
            option = min(data.options)
            raise Mistake((*key, option), f"'{option}' does not apply to the built-in source {sources}.")
        if sources in NAMED:
            return load_named(sources)
        if beside(folder, sources).is_file():
            return read_file(beside(folder, sources), expected=expected, **data.options)
        sources = (sources,)
    name = ", ".join(beside(folder, source).name for source in sources)
    return read_files(name, _files(sources, folder, (*key, "source")), expected, **data.options)


def _files(sources: Sequence[str], folder: Path, key: Key) -> dict[str, Path]:
    """Each file once, by its path from the folder that holds them all."""
    paths: list[Path] = []
    for source in sources:
        path = beside(folder, source)
        found = files_at(path)
        if not found and path.is_dir():
            raise Mistake(key, f"the folder {path} has no data files. For those in its folders, write {source}/**/*.")
        if not found and is_pattern(source):
            raise Mistake(key, f"no data file matches {path}.")
        if not found:
            nearby = [file.name for file in path.parent.glob("*.*") if file.suffix not in (".yaml", ".yml")]
            raise Mistake(key, f"there is no file {path}, and no such folder. {suggest(source, [*nearby, *NAMED])}")
        paths += [file.parent.resolve() / file.name for file in found]
    common = os.path.commonpath([path.parent for path in paths])
    return {path.relative_to(common).as_posix(): path for path in paths}


def _check_columns(tables: Sequence[Table], needed: Needed, design: Design) -> None:
    columns = [column for table in tables for column in table.columns]
    names = " or ".join(table.name for table in tables)
    for column, key in needed:
        if column not in columns:
            advice = suggest(column, [*columns, *design.names()])
            if column.isdecimal() and "1" in columns:
                advice += " If the columns were not told apart, set `separator` under `data:`."
            elif column.isdecimal():
                advice += " If the file has no header, set `header_row: 0` under `data:`."
            raise Mistake(key, f"there is no factor, region or column of {names} named '{column}'. {advice}")
    for table in tables:
        if not table.rows:
            raise Mistake(("data",), f"{table.name} has no rows.")
