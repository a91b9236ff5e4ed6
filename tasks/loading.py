"""From a task file to a task: check the definition, read the data, build the stimuli."""

from collections.abc import Iterator

from .catalog import BUILTIN, Reference, builtin_tasks, read_task
from .definition.data_keys import Data
from .definition.document import Document, Key, Mistake
from .definition.privacy import WITHHELD
from .definition.spec import TaskSpec
from .errors import TaskError, out_of_memory
from .kinds import TaskKind, kind_of_task
from .metrics.registry import build_metrics, check_metrics
from .reading import read_table
from .sources import name_key
from .stimuli.building import build_stimuli, check_count
from .stimuli.design import Design
from .stimuli.labels import label_columns
from .stimuli.template import Template
from .stimuli.words import WORD_FACTORS, word_stimuli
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
    if spec.prepare == WITHHELD:
        raise TaskError(f"A result does not hold the query of {spec.name}, so this needs its task file.")
    try:
        data, kind = _check_definition(spec)
        design = Design(spec)
        check_count(design.conditions_per_row, ("conditions",))
        needed = list(_columns(spec, kind, design))
        if spec.words:
            # Unfiltered, so that a `where` which cuts a text short is noticed.
            table, preparation = read_table(spec.model_copy(update={"where": {}}), data, needed, design, document)
            design.factors = WORD_FACTORS
            stimuli = word_stimuli(spec, spec.words, table)
        else:
            table, preparation = read_table(spec, data, needed, design, document)
            design.check_braces(table.columns)
            design.check_use()
            stimuli = build_stimuli(spec, design, table, kind.marked_names())
        metrics = build_metrics(spec, design.factors, stimuli)
    except Mistake as mistake:
        raise document.error(mistake.key, mistake) from None
    except MemoryError as error:
        raise out_of_memory(f"the data of {spec.name}", error) from None
    path = document.path.resolve()
    return Task(str(spec.name), path, spec, kind, design.factors, stimuli, table.hashes, metrics, preparation)


def _check_definition(spec: TaskSpec) -> tuple[Data, TaskKind]:
    if not spec.data:
        raise Mistake((), "`data` is missing. Name the file that holds the stimuli, as in `data: stimuli.csv`.")
    kind = kind_of_task(spec)
    _check_preparation(spec)
    if spec.negatives and (spec.ratings or spec.correct or kind.marked_names()):
        raise Mistake(("negatives",), "`negatives` cannot go with `ratings`, `correct` or a slot. Use `conditions`.")
    if spec.ratings and spec.ratings.rater and not spec.item:
        raise Mistake(("ratings", "rater"), "with a row for each rater, `item` must name the column of the items.")
    is_crossed = any(isinstance(levels, dict) for levels in spec.conditions.values())
    if spec.ratings and is_crossed and spec.prompt:
        raise Mistake(
            ("ratings",),
            "a rating belongs to one question, so each condition needs a row of its own. To try another wording of the "
            "prompt, write a second task file that `extends` this one.",
        )
    if spec.ratings and is_crossed and not spec.rates_whole_items:
        raise Mistake(
            ("ratings",),
            "a rating belongs to one text, so each condition needs a row of its own. If the whole item was rated, "
            "correlate a `contrast` of its conditions.",
        )
    check_metrics(spec)
    return spec.data, kind


def _check_preparation(spec: TaskSpec) -> None:
    if spec.tables and not spec.prepare:
        raise Mistake(("tables",), "`tables` are read by a query. Give it under `prepare`.")
    taken = {"data"}
    for name in spec.tables:
        if not name.isidentifier() or name.lower() in taken:
            raise Mistake(("tables", name), f"'{name}' is taken, or is not one word. Give the table another name.")
        taken.add(name.lower())
    if spec.prepare and spec.words and not spec.words.order:
        raise Mistake(("words",), "prepared rows have no order, so name the column that numbers the words in `order`.")


def _columns(spec: TaskSpec, kind: TaskKind, design: Design) -> Iterator[tuple[str, Key]]:
    """Every column that the task reads, with the key that names it."""
    yield from design.columns()
    yield from kind.columns()
    yield from ((name, key) for name, key in kind.marked_names().items() if name not in design.names())
    named: list[tuple[str | None, Key]] = [(column, ("item",)) for column in label_columns(spec.item)]
    named += [(column, ("cluster",)) for column in label_columns(spec.cluster)]
    named += [(column, ("where", column)) for column in spec.where]
    named += [(column, ("recode", column)) for column in spec.recode]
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
