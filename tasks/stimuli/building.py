"""Cross a table's rows with a design's conditions."""

from collections.abc import Iterator, Mapping, Sequence

from .. import limits
from ..definition.document import Key, Mistake
from ..definition.spec import TaskSpec
from ..errors import TaskError
from ..measures import MEASURES
from ..seeded import shuffled
from ..sources import Row, Table, name_key
from .added_factors import as_candidates, by_option, by_region, with_negatives
from .design import Design, RowInCondition
from .labels import chosen_items, label_at, sampled_items
from .questions import question_of
from .ratings import ratings_in
from .rows import without_repeats
from .stimulus import Stimulus, by_item, cluster_by_context, cluster_by_texts, key_by_content
from .template import Rendered, Span, Unrenderable
from .wrong_contexts import add_wrong_contexts

__all__ = ["Stimulus", "build_stimuli", "by_item", "check_count", "sampled_items"]


def build_stimuli(spec: TaskSpec, design: Design, table: Table, marked: Mapping[str, Key]) -> list[Stimulus]:
    """`marked` has the names whose span each stimulus must record, with the key that asks for each."""
    # Equal rows of ratings may come from two people, so there a repeat is an error instead.
    if not spec.ratings:
        table = without_repeats(table)
    stimuli = _StimulusBuilder(spec, design, table, marked).build()
    if spec.turn_words:
        _cut_turns(stimuli, spec.turn_words)
    if spec.items_are_row_numbers:
        key_by_content(stimuli, has_clusters=bool(spec.cluster))
    # A probe's clusters decide what it is trained on, so joining them would disown its stored runs.
    if not (spec.cluster or spec.dialogues or spec.probe):
        cluster_by_texts(stimuli)
        if spec.response:
            cluster_by_context(stimuli)
    if spec.has_wrong_contexts:
        add_wrong_contexts(stimuli)
    if spec.scored_regions:
        return list(by_region(stimuli, spec.scored_regions))
    if spec.prompt:
        check_count(sum(len(stimulus.question.options) for stimulus in stimuli if stimulus.question), ("options",))
        return list(by_option(stimuli))
    return stimuli


def _cut_turns(stimuli: Sequence[Stimulus], most_words: int) -> None:
    """What is kept lies next to the change of speaker."""
    for stimulus in stimuli:
        stimulus.context = tuple(" ".join(turn.split()[-most_words:]) for turn in stimulus.context or ())
        stimulus.text = " ".join(stimulus.text.split()[:most_words])


def check_count(stimuli: int, key: Key) -> None:
    if stimuli > limits.STIMULI:
        raise Mistake(key, f"this makes more than {limits.STIMULI:,} stimuli, which is the limit.")


class _StimulusBuilder:
    def __init__(self, spec: TaskSpec, design: Design, table: Table, marked: Mapping[str, Key]) -> None:
        self._spec = spec
        self._design = design
        self._table = table
        self._marked = marked
        self._rater = name_key(spec.ratings.rater) if spec.ratings and spec.ratings.rater else None
        self._stimuli: dict[tuple[str, tuple[str, ...]], tuple[Stimulus, int]] = {}
        self._rated: dict[tuple[str, tuple[str, ...], str], int] = {}
        self._clusters: dict[str, str] = {}
        self._pooled: dict[tuple[str, tuple[str, ...]], list[float]] = {}
        self._texts: dict[tuple[str, tuple[str, ...] | None], int] = {}
        self._placed: set[str] = set()
        self._item = spec.item or None
        self._cluster = spec.cluster or None
        if spec.dialogues:
            self._item = spec.item or "id"
            self._cluster = spec.cluster or spec.dialogues.conversation
        methods = [spec.score.causal, spec.score.masked] if spec.score else []
        required = {slot for method in methods for slot in method.slots if not method.may_be_empty}
        self._optional = {slot for method in methods for slot in method.slots} - required
        measures: list[str | None] = [metric.measure for metric in spec.metrics.values()]
        measures += [method.measure for method in methods]
        self._needs_context = any(MEASURES[name].compares for name in measures if name)

    def build(self) -> list[Stimulus]:
        spec = self._spec
        items = [label_at(self._table, index, self._item) or str(index + 1) for index in range(len(self._table.rows))]
        chosen = chosen_items(items, spec.sample)
        rows = [(index, item) for index, item in enumerate(items) if item in chosen]
        self._check_size([self._table.rows[index] for index, _ in rows])
        lenders = self._lenders(rows) if self._design.borrows else {}
        for index, item in rows:
            try:
                for version in self._design.cells(self._table.rows[index], lenders.get(index, {})):
                    for stimulus in self._candidates(index, item, version):
                        self._add(stimulus, index)
            except Unrenderable as error:
                raise self._error(index, str(error)) from None
        stimuli = [self._checked(stimulus, index) for stimulus, index in self._stimuli.values()]
        # One region of a list may be empty throughout, but each must have a place in the text.
        found = {name for stimulus in stimuli for name in stimulus.spans}
        if found:
            found |= self._placed.intersection(spec.scored_regions)
        for name in sorted(self._optional):
            if name not in found:
                raise Mistake(self._marked[name], f"{{{{{name}}}}} is in no text, so every score would be 0.")
        if spec.ratings and spec.ratings.fewest:
            stimuli = _well_rated(stimuli, spec.ratings.fewest)
        if spec.negatives and spec.negatives.sample:
            return list(with_negatives(stimuli, spec.negatives.sample, spec.negatives.seed))
        return stimuli

    def _lenders(self, rows: Sequence[tuple[int, str]]) -> dict[int, Row]:
        """For each row, one of the next item in a seeded order: that with the same levels, if it has one."""
        by_levels: dict[str, dict[tuple[str, ...], Row]] = {}
        levels_of = {}
        for index, item in rows:
            try:
                levels_of[index] = tuple(self._design.levels_in(self._table.rows[index]).values())
            except Unrenderable as error:
                raise self._error(index, str(error)) from None
            by_levels.setdefault(item, {})[levels_of[index]] = self._table.rows[index]
        order = shuffled(by_levels, "lender")
        if len(order) < 2:
            raise Mistake((self._design.main_key,), "there is no other item to take a cell from.")
        next_item = dict(zip(order, [*order[1:], order[0]], strict=True))
        lenders = {}
        for index, item in rows:
            offered = by_levels[next_item[item]]
            lenders[index] = offered.get(levels_of[index]) or offered[min(offered)]
        return lenders

    def _error(self, index: int, cause: str) -> TaskError:
        return TaskError(f"{self._table.place(index)}: {cause}")

    def _check_size(self, rows: Sequence[Row]) -> None:
        stimuli = len(rows) * self._design.conditions_per_row
        check_count(stimuli, ("conditions",))
        check_count(stimuli * len(self._spec.scored_regions), ("score", "slot"))
        check_count(stimuli * len(self._design.options), ("options",))
        stimuli *= max(1, len(self._design.options))
        negatives = self._spec.negatives
        if negatives:
            stimuli *= 1 + (negatives.sample or len(negatives.given))
            check_count(stimuli, ("negatives",))
        if stimuli * self._design.mean_characters(rows) > limits.TASK_CHARACTERS:
            raise Mistake((self._design.main_key,), f"the stimuli come to over {limits.TASK_CHARACTERS:,} characters.")

    def _spans(self, item: str, text: str, places: Mapping[str, list[Span]]) -> dict[str, Span]:
        self._placed.update(places)
        spans = {}
        for name, key in self._marked.items():
            found = places.get(name, [])
            if name in self._optional and not any(text[start:end].strip() for start, end in found):
                continue
            if not found:
                raise Mistake(key, f"{{{{{name}}}}} must be in `text` exactly once.")
            if len(found) > 1:
                raise Mistake(key, f"{{{{{name}}}}} must be in `text` exactly once, not twice.")
            spans[name] = found[0]
            start, end = found[0]
            if not text[start:end].strip():
                cause = f"'{name}' is empty in item {item}, so there is nothing to score."
                if self._spec.score:
                    cause += f" To score it 0, write `score: {{slot: {name}, optional: true}}`."
                raise Unrenderable(cause)
        return spans

    def _candidates(self, index: int, item: str, version: RowInCondition) -> Iterator[Stimulus]:
        spec = self._spec
        design = self._design
        question = None
        if spec.prompt:
            question = question_of(spec, version.options(), version.prompt_with)
            text, places = Rendered(question.showings[0].prompt, {})
        else:
            text, places = version.render(design.main)
        if not text.strip():
            raise Unrenderable(f"the {design.main_key} of item {item} is empty.")
        spans = self._spans(item, text, places)
        context = None
        if spec.response:
            context = tuple(version.lines(design.context))
            if spec.context_turns:
                context = context[-spec.context_turns :]
        if context == () and self._needs_context:
            raise Unrenderable(
                f"the context of item {item} is empty, so a relative score would be 0 whatever the response. "
                "Fill it in, or score by `total` or `mean`."
            )
        cluster = label_at(self._table, index, self._cluster) or item
        if self._clusters.setdefault(item, cluster) != cluster:
            raise Unrenderable(f"item {item} has two values of '{self._cluster}'. A cluster holds whole items.")
        row = self._table.rows[index]
        ratings = ratings_in(self._table, index, spec.ratings) if spec.ratings else ()
        stimulus = Stimulus(item, version.condition, cluster, text, context, spans, ratings, row, item, cluster)
        stimulus.question = question
        if not spec.negatives:
            yield stimulus
            return
        negatives = version.lines(design.negatives)
        if text in negatives:
            raise Unrenderable(f"a negative of item {item} is the same as its true {design.main_key}.")
        yield from as_candidates(stimulus, negatives)

    def _add(self, stimulus: Stimulus, index: int) -> None:
        key = (stimulus.item, stimulus.condition)
        first, first_index = self._stimuli.setdefault(key, (stimulus, index))
        check_count(len(self._stimuli), ("negatives",))  # Lists of given negatives have no known length before.
        if self._spec.ratings:
            first.rated_on += ((self._table, index),)
        if self._spec.ratings and not self._item:
            self._check_rated_once(stimulus, index)
        name = f"item {stimulus.item}"
        if stimulus.condition:
            name += f" in condition {'.'.join(stimulus.condition)}"
        if self._rater:
            rater = label_at(self._table, index, self._rater)
            earlier = self._rated.setdefault((*key, name_key(rater)), index)
            if earlier != index:
                raise Unrenderable(
                    f"{rater} has already rated {name}, on {self._table.row_name(earlier)}. If they started again, "
                    "keep one attempt, in the sheet or with `prepare`."
                )
            self._pooled.setdefault(key, []).extend(stimulus.ratings)
        if first is stimulus:
            return
        earlier_row = self._table.row_name(first_index)
        if not self._rater:
            raise Unrenderable(
                f"{name} is also on {earlier_row}. Remove one, or name the column that tells them apart under "
                "`conditions`, as in candidate: '{{id}}'; if each row is one person's rating, "
                "set `rater` under `ratings`."
            )
        if (first.text, first.context) != (stimulus.text, stimulus.context):
            raise Unrenderable(f"{name} has another text on {earlier_row}. Its raters must have seen the same one.")
        # A column that differs between raters says nothing about the stimulus.
        first.row = {column: cell for column, cell in first.row.items() if stimulus.row[column] == cell}

    def _check_rated_once(self, stimulus: Stimulus, index: int) -> None:
        """A row for each rater, read as a row for each item, would make the intervals far too narrow."""
        earlier = self._texts.setdefault((stimulus.text, stimulus.context), index)
        if earlier != index:
            raise Unrenderable(
                f"the same text is on {self._table.row_name(earlier)}. Name the column of the items with "
                "`item` and, if each row is one person's rating, set `rater` under `ratings`."
            )

    def _checked(self, stimulus: Stimulus, index: int) -> Stimulus:
        if self._rater:
            stimulus.ratings = tuple(self._pooled[stimulus.item, stimulus.condition])
        if self._spec.ratings and not stimulus.ratings and not self._spec.ratings.fewest:
            raise self._error(index, f"item {stimulus.item} has no rating. Add one, or remove the row.")
        return stimulus


def _well_rated(stimuli: list[Stimulus], fewest: int) -> list[Stimulus]:
    left_out = {stimulus.item for stimulus in stimuli if len(stimulus.ratings) < fewest}
    kept = [stimulus for stimulus in stimuli if stimulus.item not in left_out]
    if not kept:
        raise Mistake(("ratings", "fewest"), f"no item has {fewest} ratings for each of its texts.")
    return kept
