"""The scale on which people rated, with whatever names the task gives its points."""

from dataclasses import dataclass
from typing import Self

from rejoinder.tasks import TaskSpec, name_key


@dataclass(frozen=True)
class RatingScale:
    aggregate: str
    ends: tuple[float, float] | None
    names: dict[float, str]
    """By rating, from the lowest to the highest."""

    @classmethod
    def of(cls, spec: TaskSpec) -> Self:
        assert spec.ratings
        rating_of = spec.ratings.labels | spec.ratings.counts
        labels: dict[float, list[str]] = {}
        for label, rating in rating_of.items():
            labels.setdefault(rating, []).append(label.replace("_", " "))
        names = {rating: "; ".join(own) for rating, own in labels.items()}
        if isinstance(spec.options, dict):
            by_key = {name_key(label): rating for label, rating in rating_of.items()}
            for option, text in option_texts(spec).items():
                if option in by_key:
                    names[by_key[option]] = text
                elif option.isdecimal():
                    names[float(option)] = text
        names |= {rating: name for name, rating in spec.ratings.anchors.items()}
        ends = spec.ratings.scale or ((min(labels), max(labels)) if len(labels) > 1 else None)
        # A point that is named by its own number has no name.
        named = {rating: name for rating, name in sorted(names.items()) if name != f"{rating:g}"}
        return cls(spec.ratings.aggregate, ends, named)

    @property
    def title(self) -> str:
        span = f", from {self.ends[0]:g} to {self.ends[1]:g}" if self.ends else ""
        return f"people's {self.aggregate} rating{span}"

    @property
    def sentence(self) -> str:
        names = ", ".join(f"{rating:g} is “{name}”" for rating, name in self.names.items())
        return f"A rating is {self.title}{f', where {names}' if names else ''}."


def option_texts(spec: TaskSpec) -> dict[str, str]:
    """By the name that a condition has, the options that read the same in every question."""
    if not isinstance(spec.options, dict):
        return {}
    return {name_key(name): text for name, text in spec.options.items() if "{{" not in text}
