"""Cross a table's rows with a design's conditions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from . import limits
from .design import TRUE_CANDIDATE, Cell, Design, cell_text
from .dialogues import sample_negatives
from .document import Mistake
from .errors import TaskError
from .seeded import shuffled
from .sources import Row, Table, name_key, parse_numbers
from .spec import TaskSpec
from .template import Span, Unrenderable


@dataclass(slots=True)
class Stimulus:
    """One text to score. `item` and `condition`, a level for each of the task's factors, identify it."""

    item: str
    condition: tuple[str, ...]
    cluster: str
    text: str
    context: tuple[str, ...] | None
    spans: dict[str, Span]
    ratings: tuple[float, ...]
    row: Row


def build_stimuli(spec: TaskSpec, design: Design, table: Table) -> list[Stimulus]:
    return _Builder(spec, design, table).build()


def sampled_items(items: Sequence[str], count: int, *seed: object) -> set[str]:
    return set(shuffled(set(items), *seed)[:count])


def marked_names(spec: TaskSpec) -> dict[str, tuple[str, ...]]:
    """The names whose place in the text matters, each with the key that asks for it."""
    names: dict[str, tuple[str, ...]] = {}
    for kind, method in spec.score or ():
        if method.slot:
            names[name_key(method.slot)] = ("score", kind, "slot")
    for label, members in spec.probe.classes.items() if spec.probe else ():
        names |= dict.fromkeys(map(name_key, members), ("probe", "classes", label))
    return names


class _Builder:
    def __init__(self, spec: TaskSpec, design: Design, table: Table) -> None:
        self._spec, self._design, self._table = spec, design, table
        self._marked = marked_names(spec)
        self._rater = name_key(spec.ratings.rater) if spec.ratings and spec.ratings.rater else None
        self._stimuli: dict[tuple[str, tuple[str, ...]], tuple[Stimulus, int]] = {}
        self._rated: dict[tuple[str, tuple[str, ...], str], int] = {}
        self._clusters: dict[str, str] = {}
        self._characters = 0

    def build(self) -> list[Stimulus]:
        spec = self._spec
        items = [self._label(index, spec.item) or str(index + 1) for index in range(len(self._table.rows))]
        chosen = set(items)
        if spec.sample:
            if spec.sample.items > len(chosen):
                raise Mistake(("sample", "items"), f"the data has only {len(chosen)} items to sample from.")
            chosen = sampled_items(items, spec.sample.items, "sample", spec.sample.seed)
        rows = [(index, item) for index, item in enumerate(items) if item in chosen]
        negatives = (spec.negatives.sample or len(spec.negatives.given)) if spec.negatives else 0
        self._check_size(len(rows) * self._design.cells_per_row * (1 + negatives), 0)
        for index, item in rows:
            try:
                for cell in self._design.cells(self._table.rows[index]):
                    for stimulus in self._candidates(index, item, cell):
                        self._add(stimulus, index)
            except Unrenderable as error:
                raise self._error(index, str(error)) from None
        stimuli = [self._checked(stimulus, index) for stimulus, index in self._stimuli.values()]
        if spec.negatives and spec.negatives.sample:
            return list(_with_negatives(stimuli, spec.negatives.sample, spec.negatives.seed))
        return stimuli

    def _error(self, index: int, cause: str) -> TaskError:
        return TaskError(f"{self._table.place(index)}: {cause}")

    def _check_size(self, stimuli: int, characters: int) -> None:
        if stimuli > limits.STIMULI:
            raise Mistake(("conditions",), f"this makes {stimuli:,} stimuli, and the limit is {limits.STIMULI:,}.")
        if characters > limits.TASK_CHARACTERS:
            raise Mistake((self._design.main_key,), f"the stimuli come to over {limits.TASK_CHARACTERS:,} characters.")

    def _label(self, index: int, column: str | None) -> str:
        if column is None:
            return ""
        if label := cell_text(self._table.rows[index], name_key(column)):
            return label
        raise self._error(index, f"'{column}' is empty. Fill it in on every row.")

    def _candidates(self, index: int, item: str, cell: Cell) -> Iterator[Stimulus]:
        spec, design = self._spec, self._design
        text, places = cell.render(design.main)
        if not text.strip():
            raise Unrenderable(f"the {design.main_key} of item {item} is empty.")
        spans = {}
        for name, key in self._marked.items():
            found = places.get(name, [])
            if len(found) != 1:
                raise Mistake(key, f"{{{{{name}}}}} must be in `text` exactly once{', not twice' * bool(found)}.")
            spans[name] = found[0]
            if not text[slice(*found[0])].strip():
                raise Unrenderable(f"'{name}' is empty in item {item}, so there is nothing to score.")
        context = tuple(cell.lines(design.context)[-(spec.context_turns or 0) :]) if spec.response else None
        cluster = self._label(index, spec.cluster) or item
        if self._clusters.setdefault(item, cluster) != cluster:
            raise Unrenderable(f"item {item} has two values of '{spec.cluster}'. A cluster holds whole items.")
        row = self._table.rows[index]
        stimulus = Stimulus(item, cell.condition, cluster, text, context, spans, self._ratings(index), row)
        if not spec.negatives:
            yield stimulus
            return
        negatives = cell.lines(design.negatives)
        if text in negatives:
            raise Unrenderable(f"a negative of item {item} is the same as its true {design.main_key}.")
        yield from _as_candidates(stimulus, negatives)

    def _ratings(self, index: int) -> tuple[float, ...]:
        if not (spec := self._spec.ratings):
            return ()
        ratings = [rating for column in spec.columns for rating in parse_numbers(self._table, index, name_key(column))]
        for rating in ratings:
            if spec.scale and not spec.scale[0] <= rating <= spec.scale[1]:
                raise Unrenderable(
                    f"the rating {rating:g} is outside the scale {spec.scale[0]:g} to {spec.scale[1]:g}."
                )
        return tuple(ratings)

    def _add(self, stimulus: Stimulus, index: int) -> None:
        key = (stimulus.item, stimulus.condition)
        first, first_index = self._stimuli.setdefault(key, (stimulus, index))
        self._characters += len(stimulus.text) + sum(map(len, stimulus.context or ()))
        self._check_size(len(self._stimuli), self._characters)
        name = f"item {stimulus.item}" + f" in condition {'.'.join(stimulus.condition)}" * bool(stimulus.condition)
        if self._rater:
            rater = self._label(index, self._rater)
            if (earlier := self._rated.setdefault((*key, rater), index)) != index:
                raise Unrenderable(f"{rater} has already rated {name}, on row {self._table.row_numbers[earlier]}.")
        if first is stimulus:
            return
        earlier_row = self._table.row_numbers[first_index]
        if not self._rater:
            raise Unrenderable(
                f"{name} is also on row {earlier_row}. Name the column that tells such rows apart under `conditions`, "
                "as in candidate: '{{id}}'; if each row is one person's rating, set `rater` under `ratings`."
            )
        if (first.text, first.context) != (stimulus.text, stimulus.context):
            raise Unrenderable(f"{name} has another text on row {earlier_row}. Its raters must have seen the same one.")
        first.ratings += stimulus.ratings
        # A column that differs between raters says nothing about the stimulus.
        first.row = {column: cell for column, cell in first.row.items() if stimulus.row[column] == cell}

    def _checked(self, stimulus: Stimulus, index: int) -> Stimulus:
        if self._spec.ratings and not stimulus.ratings:
            raise self._error(index, f"item {stimulus.item} has no rating. Add one, or remove the row.")
        return stimulus


def _as_candidates(stimulus: Stimulus, negatives: Sequence[str]) -> Iterator[Stimulus]:
    yield replace(stimulus, condition=(*stimulus.condition, TRUE_CANDIDATE))
    for number, text in enumerate(negatives, 1):
        yield replace(stimulus, condition=(*stimulus.condition, f"negative{number}"), text=text)


def _with_negatives(stimuli: Sequence[Stimulus], count: int, seed: int) -> Iterator[Stimulus]:
    items, clusters, texts = zip(*((s.item, s.cluster, s.text) for s in stimuli), strict=True)
    for stimulus, negatives in zip(stimuli, sample_negatives(items, clusters, texts, count, seed), strict=True):
        yield from _as_candidates(replace(stimulus, condition=stimulus.condition[:-1]), negatives)
