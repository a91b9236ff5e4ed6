"""A task's templates and factors: how one row becomes a text in each condition."""

import re
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache
from graphlib import CycleError, TopologicalSorter
from itertools import product
from math import prod
from statistics import fmean
from typing import TypeVar

from .. import limits
from ..definition.document import Key, Mistake
from ..definition.spec import OPTION, REGION, TaskSpec
from ..errors import Unsound, suggest
from ..sources import Row, name_key, parse_list, plain_label
from .questions import LISTING, as_turns
from .template import BORROWED, TURNS, Field, Rendered, Template, Unrenderable

CANDIDATE = "candidate"
TRUE_CANDIDATE = "true"

# By R and by pandas. Other marks of a missing number, such as "none", may be words of a stimulus.
_WRITTEN_FOR_EMPTY = ("NA", "NaN", "nan")
_SPREADSHEET_ERROR = re.compile(
    "#[¡¿]?(NAME|NOM|NOMBRE|NOME|NAAM|REF|BEZUG|RIF|VERW|VALUE|WERT|VALEUR|VALOR|VALORE|WAARDE|DIV/0|NUM|ZAHL|NULL"
    r"|ERROR|SPILL|CALC)[!?]|#N/[AD]|#NV|Err:5\d\d"
)

T = TypeVar("T")


def cell_text(row: Row, column: str) -> str:
    """A list-valued cell reads as one line for each member."""
    cell = row[column]
    return cell if isinstance(cell, str) else "\n".join(cell)


class Design:
    def __init__(self, spec: TaskSpec) -> None:
        self.is_prompt = bool(spec.prompt)
        self.context_turns = spec.context_turns
        if spec.prompt:
            self.main_key = "prompt"
            # YAML's `|` leaves a line break after the last line.
            self.main = Template(spec.prompt.removesuffix("\n"), ("prompt",), is_prompt=True)
        else:
            self.main_key = "text" if spec.text else "response"
            self.main = Template((spec.text or spec.response or "").strip(), (self.main_key,))
        self.options = self._option_templates(spec.options)
        """By name. A cell that lists the options has the name ""."""
        self.context = [Template(turn, ("context", index)) for index, turn in enumerate(spec.context or ())]
        given = spec.negatives.given if spec.negatives else ()
        self.negatives = [Template(text, ("negatives", "given", index)) for index, text in enumerate(given)]
        self.regions = {name: self._template(text, key) for name, key, text in _named(spec.regions, ("regions",))}
        self.crossed: dict[str, dict[str, Template]] = {}
        self.from_sheet: dict[str, Template] = {}
        self.factors: tuple[str, ...] = ()
        for name, key, levels in _named(spec.conditions, ("conditions",)):
            self._add_factor(name, key, levels)
        if spec.negatives:
            if CANDIDATE in self.factors:
                raise Mistake(("negatives",), f"`negatives` adds a factor '{CANDIDATE}'. Rename yours.")
            self.factors += (CANDIDATE,)
        if spec.scored_regions:
            if REGION in self.names():
                raise Mistake(("score", "slot"), f"a list of slots adds a factor '{REGION}'. Rename yours.")
            for template in (*self._text_templates(), *self.from_sheet.values()):
                if any(field.name == REGION for field in template.fields):
                    raise Mistake(template.key, f"a list of slots adds a factor '{REGION}'. Rename the column.")
            self.factors += (REGION,)
        if spec.prompt:
            for name in {OPTION, LISTING}.intersection(self.names()):
                raise Mistake(("options",), f"in a task with a prompt, the name '{name}' is taken. Rename yours.")
            self.factors += (OPTION,)
        self.conditions_per_row = prod(map(len, self.crossed.values()))
        self._check_definitions()
        self.borrows = self._check_borrowing()
        """True if a template takes a cell from another item."""

    def _template(self, text: str, key: Key) -> Template:
        return Template(text, key, is_prompt=self.is_prompt)

    def _option_templates(self, options: str | dict[str, str] | None) -> dict[str, Template]:
        if isinstance(options, str):
            return {"": self._template(options, ("options",))}
        return {name: self._template(text, key) for name, key, text in _named(options or {}, ("options",))}

    def _add_factor(self, name: str, key: Key, levels: str | dict[str, str]) -> None:
        if name in self.regions:
            raise Mistake(key, f"'{name}' is both a factor and a region. Rename one.")
        self.factors += (name,)
        if isinstance(levels, dict):
            self.crossed[name] = {level: self._template(text, inner) for level, inner, text in _named(levels, key)}
            return
        self.from_sheet[name] = Template(levels, key)
        if not self.from_sheet[name].fields:
            raise Mistake(key, f"write levels as a list, [a, b], or read them from a column with '{{{{{levels}}}}}'.")

    def _definitions(self) -> dict[str, Sequence[Template]]:
        crossed = {name: list(levels.values()) for name, levels in self.crossed.items()}
        regions = {name: [template] for name, template in self.regions.items()}
        return {**crossed, **regions}

    def _check_definitions(self) -> None:
        definitions = self._definitions()
        uses = {}
        for name, templates in definitions.items():
            named = {field.name for template in templates for field in template.fields}
            uses[name] = named & definitions.keys()
        depth: dict[str, int] = {}
        try:
            for name in TopologicalSorter(uses).static_order():
                depth[name] = 1 + max((depth[used] for used in uses[name]), default=0)
                if depth[name] > limits.TEMPLATE_DEPTH:
                    raise Mistake(definitions[name][0].key, f"templates nest over {limits.TEMPLATE_DEPTH} deep.")
        except CycleError as error:
            cycle = error.args[1]
            raise Mistake(
                definitions[cycle[0]][0].key,
                f"'{cycle[0]}' is defined by itself ({' > '.join(cycle)}). If a column has this name, rename one.",
            ) from None

    def _check_borrowing(self) -> bool:
        borrows = False
        for template in (*self._text_templates(), *self.from_sheet.values()):
            for field in template.fields:
                if BORROWED not in field.filters:
                    continue
                if field.name in self.names() or template in self.from_sheet.values():
                    raise Mistake(template.key, f"`{BORROWED}` goes with a column in the text, not a factor or region.")
                borrows = True
        return borrows

    def _text_templates(self) -> list[Template]:
        inner = [template for templates in self._definitions().values() for template in templates]
        return [self.main, *self.context, *self.negatives, *self.options.values(), *inner]

    def columns(self) -> Iterator[tuple[str, Key]]:
        """Each column that the templates read, and where."""
        defined = self._definitions()
        for template in self._text_templates():
            for field in template.fields:
                is_listing = self.is_prompt and field.name == LISTING and template not in self.options.values()
                if field.name not in defined and field.name not in self.from_sheet and not is_listing:
                    yield field.name, template.key
        for template in self.from_sheet.values():
            for field in template.fields:
                yield field.name, template.key

    def _reached_from(self, templates: Sequence[Template]) -> set[str]:
        """The names that these templates use, themselves or through a factor or region."""
        definitions = self._definitions()
        reached: set[str] = set()
        pending = list(templates)
        while pending:
            named = {field.name for field in pending.pop().fields}
            for name in named - reached:
                reached.add(name)
                pending += definitions.get(name, ())
        return reached

    @property
    def lists_options(self) -> bool:
        return LISTING in self._reached_from([self.main])

    def check_use(self) -> None:
        """A factor that never reaches the text would make its conditions tie."""
        reached = self._reached_from([self.main, *self.context, *self.negatives, *self.options.values()])
        for name, levels in self.crossed.items():
            if name not in reached:
                key = next(iter(levels.values())).key[:-1]
                raise Mistake(
                    key,
                    f"the factor '{name}' is not used: put {{{{{name}}}}} in `{self.main_key}`. "
                    f"If the sheet has a row for each level, write {name}: '{{{{{name}}}}}'.",
                )

    def check_braces(self, columns: Collection[str]) -> None:
        """A column's name without braces would itself be scored, and give a number that means nothing."""
        names = {*columns, *self.names()}
        for template in (self.main, *self.context, *self.negatives):
            _refuse_bare_names([template], names)
        for templates in self._definitions().values():
            _refuse_bare_names(templates, columns)
        _refuse_bare_names(list(self.options.values()), columns)
        used = self._reached_from([self.main, *self.context, *self.options.values()])
        if self.is_prompt and not any(template.fields for template in self.options.values()):
            used.discard(LISTING)
        if not used:
            raise Mistake(self.main.key, "every item would have the same text. Read a column with '{{name}}'.")

    def mean_characters(self, rows: Sequence[Row]) -> float:
        """About how long the average stimulus is, without building any."""
        definitions = self._definitions()

        def length(template: Template, of: Callable[[str], float]) -> float:
            return sum(map(len, template.literals)) + sum(of(field.name) for field in template.fields)

        @cache
        def of_column(name: str) -> float:
            return fmean(len(cell_text(row, name)) for row in rows)

        @cache
        def of_name(name: str) -> float:
            if self.is_prompt and name == LISTING:
                return sum(length(template, of_option) for template in self.options.values())
            if name in definitions:
                return fmean(length(template, of_name) for template in definitions[name])
            if name in self.from_sheet:
                return length(self.from_sheet[name], of_column)
            return of_column(name)

        def of_option(name: str) -> float:
            return of_column(name) if name in rows[0] else 0

        return sum(length(template, of_name) for template in (self.main, *self.context))

    def names(self) -> list[str]:
        return [*self.factors, *self.regions]

    def levels_in(self, row: Row) -> dict[str, str]:
        """The levels that the sheet gives a row."""
        return {name: render_row(template, row) for name, template in self.from_sheet.items()}

    def cells(self, row: Row, lender: Row) -> Iterator["RowInCondition"]:
        """`lender` is the row of another item, from which templates may borrow."""
        read = self.levels_in(row)
        for levels in product(*self.crossed.values()):
            yield RowInCondition(self, row, lender, read, dict(zip(self.crossed, levels, strict=True)))


class RowInCondition:
    """One row in one condition."""

    def __init__(self, design: Design, row: Row, lender: Row, read: dict[str, str], levels: dict[str, str]) -> None:
        self._design = design
        self._row = row
        self._lender = lender
        self._levels = levels
        self._read = read
        self._known = {name: Rendered(text, {}) for name, text in read.items()}
        chosen = levels | {name: name_key(plain_label(text)) for name, text in read.items()}
        self.condition = tuple(chosen[name] for name in design.factors if name in chosen)

    def render(self, template: Template) -> Rendered:
        return template.render(self._look_up)

    def options(self) -> dict[str, str]:
        """Their texts, by name. Those of a cell are numbered from 1, and an empty one is left out."""
        templates = self._design.options
        if "" in templates:
            return {str(number): text for number, text in enumerate(self.lines([templates[""]]), 1)}
        texts = {name: self.render(template).text.strip("\n") for name, template in templates.items()}
        return {name: text for name, text in texts.items() if text.strip()}

    def prompt_with(self, listing: str) -> str:
        # A region may hold the listing, so nothing that is rendered already can be used again.
        fresh = RowInCondition(self._design, self._row, self._lender, self._read, self._levels)
        fresh._known[LISTING] = Rendered(listing, {})
        return fresh.render(self._design.main).text

    def lines(self, templates: Sequence[Template]) -> list[str]:
        lines: list[str] = []
        characters = 0
        for template in templates:
            text = self.render(template).text
            characters += len(text)
            if characters > limits.STIMULUS_CHARACTERS:
                raise Unrenderable(f"`{template.key[0]}` is over {limits.STIMULUS_CHARACTERS:,} characters long.")
            own = [line.strip() for line in text.split("\n")]
            if any(part.startswith(("['", '["', "[]")) and parse_list(part) is not None for part in (text, *own)):
                raise Unrenderable("the cell holds a list. Read it as one with {{name | list}}.")
            lines += own
        return [line for line in lines if line]

    def _look_up(self, field: Field) -> Rendered:
        found = self._value(field)
        if TURNS in field.filters:
            return Rendered(as_turns(found.text, self._design.context_turns), {})
        return found

    def _value(self, field: Field) -> Rendered:
        name = field.name
        if name not in self._known:
            if name in self._levels:
                self._known[name] = self.render(self._design.crossed[name][self._levels[name]])
            elif name in self._design.regions:
                self._known[name] = self.render(self._design.regions[name])
            else:
                return _column(self._lender if BORROWED in field.filters else self._row, field)
        return self._known[name]


def _refuse_bare_names(templates: Sequence[Template], known: Collection[str]) -> None:
    fixed = [template for template in templates if not template.fields]
    # One level that spells a column, such as No beside Wait no, is chance.
    if fixed and all(name_key(template.literals[0]) in known for template in fixed):
        word = fixed[0].literals[0]
        raise Mistake(
            fixed[0].key,
            f"this is the word '{word}' itself. To fill in the {word} of each row, write '{{{{{word}}}}}'. "
            "If you do mean the word, rename the column.",
        )


def render_row(template: Template, row: Row) -> str:
    return template.render(lambda field: _column(row, field)).text


def _column(row: Row, field: Field) -> Rendered:
    text = cell_text(row, field.name)
    if text in _WRITTEN_FOR_EMPTY and "optional" in field.filters:
        advice = f"If it stands for an empty cell, add `recode: {{{field.name}: {{'{text}': ''}}}}`."
        warnings.warn(f"'{field.name}' has {text}, which is read as a word. {advice}", Unsound, stacklevel=2)
    if not text and "optional" not in field.filters:
        raise Unrenderable(f"'{field.name}' is empty. Fill it in, or allow that with {{{{{field.name} | optional}}}}.")
    cause = spreadsheet_error(row, field.name)
    if cause:
        raise Unrenderable(cause)
    return Rendered(text, {})


def spreadsheet_error(row: Row, column: str) -> str | None:
    """Excel takes a line such as "- yeah" for a formula, and saves its error in place of the text."""
    text = cell_text(row, column)
    if _SPREADSHEET_ERROR.fullmatch(text):
        return f"'{column}' holds the spreadsheet error {text}. Format the cell as Text and retype it."
    return None


def _named(section: Mapping[str, T], key: Key) -> Iterator[tuple[str, Key, T]]:
    seen: dict[str, str] = {}
    for written, value in section.items():
        other = seen.setdefault(name_key(written), written)
        if other != written:
            raise Mistake((*key, written), f"'{written}' and '{other}' differ only in case or spacing. Rename one.")
        yield name_key(written), (*key, written), value


def unknown_name(key: Key, name: str, what: str, known: Sequence[str]) -> Mistake:
    return Mistake(key, f"there is no {what} '{name}'. {suggest(name, known)}")
