"""From a task file to a task: check the definition, read the data, build the stimuli."""

from collections.abc import Iterator
from pathlib import Path

from .catalog import BUILTIN, Reference, builtin_tasks, read_task
from .definition.document import Document, Key, Mistake
from .definition.spec import Data, TaskSpec
from .errors import suggest
from .files import beside
from .kinds import TaskKind, kind_of_task
from .metrics.registry import build_metrics, check_metrics
from .sources import NAMED, Table, load_named, name_key, read_file, read_hub
from .stimuli.building import build_stimuli, check_count
from .stimuli.design import Design, unknown_name
from .stimuli.dialogues import exchanges
from .stimuli.matching import rows_where
from .stimuli.template import Template
from .task import Task


def load_task(reference: Reference) -> Task:
    """Load a built-in task by its name, or a task file by its path."""
    spec, document = read_task(reference)
    task = build_task(spec, document)
    if task.name in builtin_tasks() and task.path.parent != BUILTIN and task.hash != load_task(task.name).hash:
        cause = f"'{task.name}' is a built-in task, and this one differs. Give it its own `name`."
        raise document.error(("name",), cause)
    return task


def check_task(spec: TaskSpec, document: Document) -> None:
    """Refuse what is wrong with a definition before any data is read."""
    try:
        _check_definition(spec)
    except Mistake as mistake:
        raise document.error(mistake.key, mistake) from None


def build_task(spec: TaskSpec, document: Document) -> Task:
    """`document` says where the data is, and on which line each mistake stands."""
    try:
        data, kind = _check_definition(spec)
        design = Design(spec)
        check_count(design.conditions_per_row, ("conditions",))
        table = _read_table(spec, data, list(_columns(spec, kind, design)), design, document)
        table = rows_where(table, spec.where)
        design.check_braces(table.columns)
        design.check_use()
        stimuli = build_stimuli(spec, design, table, kind.marked_names())
        metrics = build_metrics(spec, design.factors, stimuli)
    except Mistake as mistake:
        raise document.error(mistake.key, mistake) from None
    return Task(str(spec.name), document.path.resolve(), spec, kind, design.factors, stimuli, table.hashes, metrics)


def _check_definition(spec: TaskSpec) -> tuple[Data, TaskKind]:
    if not spec.data:
        raise Mistake((), "`data` is missing. Name the file that holds the stimuli, as in `data: stimuli.csv`.")
    kind = kind_of_task(spec)
    if spec.negatives and (spec.ratings or spec.correct or kind.marked_names()):
        raise Mistake(("negatives",), "`negatives` cannot go with `ratings`, `correct` or a slot. Use `conditions`.")
    if spec.ratings and spec.ratings.rater and not spec.item:
        raise Mistake(("ratings", "rater"), "with a row for each rater, `item` must name the column of the items.")
    is_crossed = any(isinstance(levels, dict) for levels in spec.conditions.values())
    if spec.ratings and is_crossed and not spec.rates_whole_items:
        raise Mistake(
            ("ratings",),
            "a rating belongs to one text, so each condition needs a row of its own. If the whole item was rated, "
            "correlate a `contrast` of its conditions.",
        )
    check_metrics(spec)
    return spec.data, kind


def _read_table(spec: TaskSpec, data: Data, needed: list[tuple[str, Key]], design: Design, document: Document) -> Table:
    dialogues = spec.dialogues
    if not dialogues:
        return _with_columns(_read_data(data, needed, document), needed, design)
    roles = [(name_key(getattr(dialogues, role)), ("dialogues", role)) for role in ("conversation", "speaker", "text")]
    lines = _with_columns(_read_data(data, [*roles], document), [*roles], design)
    conversation, speaker, text = (column for column, _ in roles)
    table = exchanges(
        lines, (conversation, speaker, text), dialogues.context_turns, dialogues.response_words, dialogues.spoken
    )
    return _with_columns(table, needed, design)


def _read_data(data: Data, needed: list[tuple[str, Key]], document: Document) -> Table:
    expected = {column for column, _ in needed}
    source = str(data.hub or data.source)
    path = beside(document.place(("data",))[0].parent, source)
    if data.hub:
        if not path.is_dir() and Path(source).is_dir():  # `datasets` would take it in place of the Hub's.
            raise Mistake(("data", "hub"), f"there is no folder {path}. Paths are relative to the task file.")
        dataset = str(path) if path.is_dir() else source
        return read_hub(dataset, config=data.config, split=data.split, revision=data.revision, expected=expected)
    if source in NAMED:
        options = sorted(data.model_fields_set - {"source"})
        if options:
            raise Mistake(("data", options[0]), f"'{options[0]}' does not apply to the built-in source {source}.")
        return load_named(source)
    if path.is_dir():
        raise Mistake(("data", "source"), f"{path} is a folder. Name a file in it, or write `data: {{hub: {source}}}`.")
    if not path.is_file():
        nearby = [file.name for file in path.parent.glob("*.*") if file.suffix not in (".yaml", ".yml")]
        raise Mistake(("data", "source"), f"there is no file {path}. {suggest(source, [*nearby, *NAMED])}")
    return read_file(
        path, expected=expected, **data.model_dump(exclude={"source", "hub", "config", "split", "revision"})
    )


def _with_columns(table: Table, needed: list[tuple[str, Key]], design: Design) -> Table:
    for column, key in needed:
        if column not in table.columns:
            raise unknown_name(
                key, column, f"factor, region or column of {table.name} named", [*table.columns, *design.names()]
            )
    if not table.rows:
        raise Mistake(("data",), f"{table.name} has no rows.")
    return table


def _columns(spec: TaskSpec, kind: TaskKind, design: Design) -> Iterator[tuple[str, Key]]:
    """Every column that the task reads, with the key that names it."""
    yield from design.columns()
    yield from ((name, key) for name, key in kind.marked_names().items() if name not in design.names())
    named: list[tuple[str | None, Key]] = [(spec.item, ("item",)), (spec.cluster, ("cluster",))]
    named += [(column, ("where", column)) for column in spec.where]
    if spec.ratings:
        named += [(column, ("ratings", "columns")) for column in spec.ratings.columns]
        named += [(column, ("ratings", "counts", column)) for column in spec.ratings.counts]
        named.append((spec.ratings.rater, ("ratings", "rater")))
    yield from ((name_key(column), key) for column, key in named if column)

    filters: dict[Key, dict[str, list[str]]] = {("correct",): spec.correct}
    selectors: list[tuple[str, Key]] = []
    for name, metric in spec.metrics.items():
        filters["metrics", name, "where"] = metric.where
        selectors += [(column, ("metrics", name, "by")) for columns in metric.by for column in columns]
    for key, wanted in filters.items():
        for column, values in wanted.items():
            selectors.append((column, (*key, column)))
            yield from ((f.name, (*key, column)) for value in values for f in Template(value, (*key, column)).fields)
    yield from ((name_key(column), key) for column, key in selectors if name_key(column) not in design.factors)
