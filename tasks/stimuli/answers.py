"""The single answers behind a stimulus's ratings, with who gave each as far as the data says."""

from collections.abc import Iterator
from typing import NamedTuple

from ..definition.data_keys import Ratings
from ..sources import Row, name_key, plain_label
from .design import cell_text
from .ratings import ratings_in
from .stimulus import Stimulus


class RaterAnswer(NamedTuple):
    rating: float
    rater: str | None
    """The cell of the task's `rater` column, if it has one."""
    column: str | None
    """The column that held the rating. None for `counts`."""
    is_listed: bool
    """True if its cell held other answers too."""
    row: Row


def answers_to(stimulus: Stimulus, spec: Ratings) -> Iterator[RaterAnswer]:
    """One for each of the stimulus's `ratings`."""
    for table, index in stimulus.rated_on:
        row = table.rows[index]
        rater = plain_label(cell_text(row, name_key(spec.rater))) if spec.rater else None
        if spec.counts:
            yield from (RaterAnswer(rating, None, None, True, row) for rating in ratings_in(table, index, spec))
        for column in spec.columns:
            ratings = ratings_in(table, index, spec.model_copy(update={"columns": [column]}))
            yield from (RaterAnswer(rating, rater, column, len(ratings) > 1, row) for rating in ratings)
