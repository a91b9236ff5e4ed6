"""A result is shared, and holds its task's definition. The keys that may name participants stay out of it."""

from typing import Any

from ..sources import name_key
from ..sources.readers.several_files import SOURCE_FILE
from .data_keys import Ratings

WITHHELD = "(not stored)"


def files_may_name_people(query: str | None, ratings: Ratings | None) -> bool:
    """A study may have a file for each participant."""
    return bool(query) or _rater(ratings) == SOURCE_FILE


def without_participants(keys: dict[str, Any], ratings: Ratings | None) -> dict[str, Any]:
    """What is withheld still counts in a task's hashes, through the stimuli and ratings that it gives."""
    public = {key: value for key, value in keys.items() if key != "tables"}
    if "prepare" in keys:
        public["prepare"] = WITHHELD
    for key in ("data", "join"):
        is_list = isinstance(keys.get(key, {}).get("source"), list)
        if is_list and files_may_name_people(keys.get("prepare"), ratings):
            public[key] = keys[key] | {"source": WITHHELD}
    for key, stand_in in (("where", [WITHHELD]), ("recode", {})):
        for column in keys.get(key, {}):
            if name_key(column) == _rater(ratings):
                public[key] = public[key] | {column: stand_in}
    return public


def _rater(ratings: Ratings | None) -> str | None:
    return name_key(ratings.rater) if ratings and ratings.rater else None
