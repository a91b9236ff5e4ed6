"""Pick out stimuli by their levels and cell values, for `where`, `correct` and `by`."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from .design import cell_text, render_row, unknown_name
from .document import Key, Mistake
from .sources import name_key
from .stimuli import Stimulus
from .template import Template, Unrenderable


def value_of(stimulus: Stimulus, name: str, factors: Sequence[str], key: Key) -> str:
    """A factor's level or a column's cell."""
    if name in factors:
        return stimulus.condition[factors.index(name)]
    if name not in stimulus.row:
        raise Mistake(key, f"'{name}' differs between the raters of item {stimulus.item}, so it cannot be used here.")
    return cell_text(stimulus.row, name)


@lru_cache(maxsize=4096)
def comparable(text: str) -> str:
    """Case and spacing do not count, and a spreadsheet may save 1 as 1.0 or 1,0."""
    whole, mark, fraction = text.strip().replace(",", ".").partition(".")
    if mark and whole.lstrip("-").isdigit() and fraction.isdigit():
        return f"{whole}.{fraction}".rstrip("0").rstrip(".")
    return name_key(text)


def matches(
    stimuli: Sequence[Stimulus], wanted: Mapping[str, list[str]], factors: Sequence[str], key: Key
) -> list[bool]:
    """Whether each stimulus has one of the wanted values for every name. A value may be a template."""
    result = [True] * len(stimuli)
    for written, values in wanted.items():
        place = (*key, written)
        found = [comparable(value_of(stimulus, name_key(written), factors, place)) for stimulus in stimuli]
        templates = [Template(value, place) for value in values]
        fixed = {comparable(template.literals[0]) for template in templates if not template.fields}
        if absent := sorted(fixed - set(found)):
            raise unknown_name(place, absent[0], f"stimulus whose {written} is", sorted(set(found)))
        varying = [template for template in templates if template.fields]
        for index, (stimulus, value) in enumerate(zip(stimuli, found, strict=True)):
            try:
                allowed = value in fixed or any(value == comparable(render_row(t, stimulus.row)) for t in varying)
            except (Unrenderable, KeyError) as error:
                raise Mistake(place, f"in item {stimulus.item}, cannot fill this in: {error}") from None
            result[index] &= allowed
    return result
