"""Find tasks and suites, built in or in users' files, and resolve what they extend."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from . import limits
from .definition.document import Document, Key, read_document
from .definition.explaining import validated
from .definition.spec import MERGED_BY_NAME, TaskSpec
from .definition.suite_keys import SuiteSpec
from .errors import TaskError, suggest
from .files import beside
from .sources import NAMED
from .syntaxgym import suite_document

BUILTIN = Path(__file__).resolve().parent / "builtin"
STARTER = BUILTIN.with_name("starter")
SUITES = ("standard", "bundled", "extended", "human", "multilingual", "reading", "boards", "prompted", "all")

_NOT_INHERITED = ("name", "version", "extends")
_ABOUT_THE_DATA = ("citation", "licence", "corpus")

Reference = str | PathLike[str]


@dataclass(frozen=True)
class Suite:
    name: str
    description: str
    note: str
    is_builtin: bool
    tasks: tuple[Path, ...]
    overall: dict[str, float]
    """The weight of each task in the overall score, by its name. Empty if the suite states none."""
    families: dict[str, dict[str, float]]
    """The same weights, by family."""
    included: tuple["Suite", ...]

    def overall_scores(self) -> dict[str, dict[str, float]]:
        """The weights of every overall score that a run of it has: its own, its families' and its suites'."""
        scores = {self.name: self.overall} if self.overall else {}
        scores |= {f"{self.name}.{family}": weights for family, weights in self.families.items()}
        for suite in self.included:
            scores |= {name: weights for name, weights in suite.overall_scores().items() if name not in scores}
        return scores


def builtin_tasks() -> list[str]:
    """Files that start with `_` are bases and suites."""
    return sorted(path.stem for path in BUILTIN.glob("[!_]*.yaml"))


def find_task(reference: Reference, folder: Path = Path()) -> Path:
    """A built-in task's file, or a file relative to `folder`."""
    name = str(reference)
    if name in builtin_tasks():
        return BUILTIN / f"{name}.yaml"
    path = beside(folder, name)
    if path.is_file():
        return path
    if name in SUITES:
        raise TaskError(f"'{name}' is a suite, not a task. Use --suite {name}.")
    if path.suffix or path.is_dir():
        searched = path if path.is_dir() else path.parent
        nearby = [file.name for file in searched.glob("*.y*ml")]
        hint = suggest(path.name, nearby) if nearby else ""
        raise TaskError(f"There is no task file {path}. {hint}".strip())
    nearby = [file.name for file in folder.glob("*.y*ml") if folder != BUILTIN]
    raise TaskError(f"There is no task '{name}'. {suggest(name, [*builtin_tasks(), *nearby])}")


def is_suite(reference: Reference) -> bool:
    return str(reference) in SUITES or "tasks" in _document(find_task(reference)).content


def _document(path: Path) -> Document:
    suite = suite_document(path)
    if suite is None:
        return read_document(path)
    suite.content["name"] = _as_name(suite.content["name"] or path.stem)
    return suite


def _as_name(text: str) -> str:
    return re.sub(r"[^\w.-]+", "_", text).strip(".-")[:100] or "task"


def load_suite(reference: Reference) -> Suite:
    name = str(reference)
    path = BUILTIN / f"_{name}.yaml" if name in SUITES else Path(name)
    if not path.is_file():
        raise TaskError(f"There is no suite or suite file '{name}'. {suggest(name, SUITES)}")
    document = _document(path)
    if "metrics" in document.content:
        raise TaskError(f"{path} is a task, not a suite. Use --tasks {path}.")
    spec = validated(SuiteSpec, document)
    tasks: list[Path] = []
    included = []
    for index, task in enumerate(spec.tasks):
        if task in SUITES:
            included.append(load_suite(task))
            tasks += included[-1].tasks
            continue
        try:
            tasks.append(find_task(task, path.parent))
        except TaskError as error:
            raise document.error(("tasks", index), error) from None
    if name == "all":
        tasks += map(find_task, builtin_tasks())
    tasks = list(dict.fromkeys(tasks))
    families = _families(spec, document, tasks)
    overall = {task: weight for weights in families.values() for task, weight in weights.items()}
    if spec.overall:
        overall = _weights(spec.overall, ("overall",), document, tasks)
    return Suite(
        name=name if name in SUITES else path.stem,
        description=spec.description,
        note=spec.note,
        is_builtin=name in SUITES,
        tasks=tuple(tasks),
        overall=overall,
        families=families,
        included=tuple(included),
    )


def _families(suite: SuiteSpec, document: Document, tasks: list[Path]) -> dict[str, dict[str, float]]:
    """Each family's weights add up to 1, so that the families count the same."""
    if suite.families and suite.overall:
        raise document.error(("families",), "give either `overall` or `families`.")
    families: dict[str, dict[str, float]] = {}
    for family, written in suite.families.items():
        weights = _weights(written, ("families", family), document, tasks)
        for name in weights:
            if any(name in earlier for earlier in families.values()):
                raise document.error(("families", family), f"'{name}' is in two families. Keep it in one.")
        families[family] = {name: weight / sum(weights.values()) for name, weight in weights.items()}
    return families


def _weights(written: dict[str, float], key: Key, document: Document, tasks: list[Path]) -> dict[str, float]:
    """A task may be given by its name, or by its file as in `tasks`."""
    name_of = {path: path.stem if path.parent == BUILTIN else str(read_task(path)[0].name) for path in tasks}
    weights = {}
    for task, weight in written.items():
        name = name_of.get(beside(document.path.parent, task), task)
        if name not in name_of.values():
            cause = f"'{task}' is not among the suite's tasks. {suggest(task, name_of.values())}"
            raise document.error((*key, task), cause)
        if name in weights:
            raise document.error((*key, task), f"'{name}' is given twice. Keep one.")
        weights[name] = weight
    if not any(weights.values()):
        raise document.error(key, "every weight is 0. Give a task a weight above that.")
    return {name: weight for name, weight in weights.items() if weight}


def read_task(reference: Reference, bases: Mapping[str, dict[str, Any]] | None = None) -> tuple[TaskSpec, Document]:
    """A task's definition, without touching its data. `bases` stand in for the built-in tasks that it extends."""
    document = _with_bases(find_task(reference), (), bases or {})
    if "tasks" in document.content:
        raise document.error(("tasks",), f"this is a suite, not a task. Use --suite {document.path}.")
    document.content.setdefault("name", _as_name(document.path.stem))
    return validated(TaskSpec, document), document


def _with_bases(path: Path, descendants: tuple[Path, ...], bases: Mapping[str, dict[str, Any]]) -> Document:
    document = _document(path)
    base = document.content.get("extends")
    if not isinstance(base, str):
        return document
    try:
        base_path = find_task(base, path.parent)
    except TaskError as error:
        raise document.error(("extends",), error) from None
    lineage = (*descendants, path.resolve())
    if base_path.resolve() in lineage or len(lineage) > limits.BASE_FILES:
        raise document.error(("extends",), f"`extends` goes in a circle, or through over {limits.BASE_FILES} files.")
    if base in bases:
        inherited = Document(base_path, bases[base])
    else:
        inherited = _with_bases(base_path, lineage, bases)
    return _merged(inherited, document)


def _merged(inherited: Document, document: Document) -> Document:
    """The document's keys laid over those that it inherits. A key with no value removes the inherited one."""
    content = {key: value for key, value in inherited.content.items() if key not in _NOT_INHERITED}
    if "data" in content and _origin(document.content.get("data", content["data"])) != _origin(content["data"]):
        content = {key: value for key, value in content.items() if key not in _ABOUT_THE_DATA}
    for key, value in document.content.items():
        if key in MERGED_BY_NAME and isinstance(value, dict) and isinstance(content.get(key), dict):
            removed = {name for name, entry in value.items() if entry is None and name in content[key]}
            content[key] = {name: entry for name, entry in (content[key] | value).items() if name not in removed}
        elif value is None and key in inherited.content and key not in _NOT_INHERITED:
            content.pop(key, None)
        else:
            content[key] = value
    inherited_places = {}
    for written, place in inherited.places.items():
        replaced_as_one = written[:2] if written[0] in MERGED_BY_NAME else written[:1]
        if replaced_as_one not in document.places:
            inherited_places[written] = place
    return Document(document.path, content, inherited_places | document.places)


def _origin(data: Any) -> Any:
    """The parts of a published source, such as `swda/test` and `swda/val`, have the same."""
    source = data.get("source", data) if isinstance(data, dict) else data
    return source.partition("/")[0] if isinstance(source, str) and source in NAMED else source
