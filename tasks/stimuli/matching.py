"""Pick out stimuli by their levels and cell values, for `where`, `correct` and `by`."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache

from ..definition.document import Key, Mistake
from ..sources import name_key, plain_label
from .design import cell_text, render_row, unknown_name
from .stimulus import Stimulus
from .template import Template, Unrenderable

# How spreadsheets in English, German, French, Spanish, Italian, Portuguese and Dutch save a truth value.
_TRUTH = {
    **dict.fromkeys(("1", "true", "wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar"), "true"),
    **dict.fromkeys(("0", "false", "falsch", "faux", "falso", "onwaar"), "false"),
}


def value_of(stimulus: Stimulus, name: str, factors: Sequence[str], key: Key) -> str:
    """A factor's level or a column's cell."""
    if name in factors:
        return stimulus.condition[factors.index(name)]
    if name not in stimulus.row:
        raise Mistake(key, f"'{name}' differs between the raters of item {stimulus.item}, so it cannot be used here.")
    return cell_text(stimulus.row, name)


@lru_cache(maxsize=4096)
def comparable(text: str) -> str:
    """Case and spacing do not count, and a spreadsheet may save 1 as 1.0, or 0.5 as 0,5."""
    label = plain_label(text.strip())
    with_decimal_point = re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", label)
    return name_key(with_decimal_point)


def alike(cells: Iterable[str]) -> Callable[[str], str]:
    """The form in which to compare a column's values. If all are truth values, TRUE, 1 and WAHR are one."""
    if all(comparable(cell) in _TRUTH for cell in set(cells) - {"", "NA"}):
        return lambda text: _TRUTH.get(comparable(text), comparable(text))
    return comparable


def matches(
    stimuli: Sequence[Stimulus], wanted: Mapping[str, list[str]], factors: Sequence[str], key: Key
) -> list[bool]:
    """Whether each stimulus has one of the wanted values for every name. A value may be a template."""
    result = [True] * len(stimuli)
    for written, values in wanted.items():
        place = (*key, written)
        cells = [value_of(stimulus, name_key(written), factors, place) for stimulus in stimuli]
        form = alike(cells)
        found = list(map(form, cells))
        templates = [Template(value, place) for value in values]
        fixed = {form(template.literals[0]): template.literals[0] for template in templates if not template.fields}
        absent = sorted(fixed.keys() - found)
        if absent:
            raise unknown_name(place, fixed[absent[0]], f"stimulus whose {written} is", sorted(set(cells)))
        varying = [template for template in templates if template.fields]
        offered = set()
        if varying:
            offered = {(stimulus.item, value) for stimulus, value in zip(stimuli, found, strict=True)}
        for index, (stimulus, value) in enumerate(zip(stimuli, found, strict=True)):
            own = [form(_filled(template, stimulus)) for template in varying]
            # A right answer that is not on offer would leave an easier item behind.
            if key == ("correct",):
                for answer in own:
                    if answer and (stimulus.item, answer) not in offered:
                        raise Mistake(
                            place,
                            f"'{answer}' is correct in item {stimulus.item}, but is no {written} of it. "
                            "If the sheet spells it otherwise, translate its values with `recode`.",
                        )
            if value not in fixed and value not in own:
                result[index] = False
    return result


def _filled(template: Template, stimulus: Stimulus) -> str:
    try:
        return render_row(template, stimulus.row)
    except Unrenderable as error:
        raise Mistake(template.key, f"in item {stimulus.item}, {error}") from None
    except KeyError as column:
        raise Mistake(template.key, f"{column} differs between the raters of item {stimulus.item}.") from None
