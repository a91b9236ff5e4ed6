"""The sources that a task file can ask for by name."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path

from ..errors import TaskError, suggest
from .bundled.generator import generate_final_appositives, generate_items
from .hashing import hashed_table
from .published import judgments, parsers, pragmatics, reading
from .published.manifest import PublishedFile, listed
from .published.store import copy_published, read_published
from .readers.user_file import read_file
from .table import Row, Table


@dataclass(frozen=True)
class NamedSource:
    description: str
    load: Callable[[str], Table]
    downloads: tuple[str, ...] = ()
    """The published files and folders that it reads; none for bundled data."""


def _published(description: str, read: Callable[[parsers.Contents], Iterable[Row]], *paths: str) -> NamedSource:
    def load(name: str) -> Table:
        rows = list(read(read_published(_files(paths))))
        hashes = {path: _digest(listed(path)) for path in paths}
        return Table(name, tuple(rows[0]), rows, list(range(1, len(rows) + 1)), hashes, decimal=".")

    return NamedSource(description, load, paths)


def _bundled(description: str, make: Callable[[], Table]) -> NamedSource:
    return NamedSource(f"{description} (model-written)", lambda name: hashed_table(name, make().rows))


NAMED: Mapping[str, NamedSource] = {
    "kim2022": _published(
        "300 items with two verb phrases each (Kim, Yu & Ettinger 2022)", parsers.kim2022, "kim2022/used_items.csv"
    ),
    "wallbridge2022/switchboard": _published(
        "100 Switchboard context-response pairs with human ratings (Wallbridge, Lai & Bell 2022)",
        parsers.wallbridge2022,
        "wallbridge2022/switchboard_results_is.csv",
    ),
    "wallbridge2022/dailydialog": _published(
        "100 DailyDialog context-response pairs with human ratings (Wallbridge, Lai & Bell 2022)",
        parsers.wallbridge2022,
        "wallbridge2022/dailydialog_results_is.csv",
    ),
    "swda/test": _published("19 Switchboard conversations, a row for each utterance", parsers.swda, "swda/test"),
    "swda/val": _published("21 Switchboard conversations, a row for each utterance", parsers.swda, "swda/val"),
    "swda/train": _published("1,115 Switchboard conversations, a row for each utterance", parsers.swda, "swda/train"),
    "swbd_coh": _published(
        "1,000 Switchboard contexts with 7 candidate turns and human ratings (Cervone & Riccardi 2020)",
        parsers.swbd_coh,
        "swbd_coh/coh_annotations.json",
        "swda_raw",
    ),
    "grade": _published(
        "1,200 chatbot replies with human ratings (Huang et al. 2020)", parsers.grade, "grade/human_judgement.json"
    ),
    "zhang2024": _published(
        "2,100 replies with people's mean rating (Zhao, Lala & Kawahara 2020; Mehri & Eskenazi 2020)",
        parsers.zhang2024,
        "zhang2024",
    ),
    "iqap": _published(
        "215 indirect answers with human judgments (de Marneffe, Manning & Potts 2010)", judgments.iqap, "iqap"
    ),
    "circa": _published(
        "3,427 indirect answers with human judgments (Louis, Roth & Radlinski 2020)", judgments.circa, "circa"
    ),
    "ruis2023": _published(
        "600 indirect answers with human judgments (Ruis et al. 2023)", judgments.ruis2023, "ruis2023"
    ),
    "scalar": _published('1,362 sentences with "some" and human ratings (Degen 2015)', judgments.scalar, "scalar"),
    **{
        f"implicit_causality/{language}": _published(
            "Verbs with people's implicit causality bias (Davis & van Schijndel 2021)",
            judgments.implicit_causality,
            f"implicit_causality/IC_mismatch_{language.upper()}.csv",
        )
        for language in ("en", "es", "it", "zh")
    },
    **{
        f"dbdc3/{language}": _published(
            "Chatbot turns with human judgments of breakdown (Higashinaka et al. 2017)",
            partial(judgments.dbdc3, language=language),
            "dbdc3",
        )
        for language in ("en", "ja")
    },
    "toennis2022": _published(
        "160 German questions rated for expectedness (Tönnis & Tonhauser 2022)", judgments.toennis2022, "toennis2022"
    ),
    "hu2023": _published(
        "169 multiple-choice items on pragmatics, with people's answers (Hu et al. 2023)",
        pragmatics.hu2023,
        "hu2023/human",
        *(f"hu2023/prompts/{name}_prompts_seed0_examples0.csv" for name in pragmatics.FILES),
    ),
    "hu2023/orders": _published(
        "Those items in the five published orders of their options (Hu et al. 2023)",
        pragmatics.hu2023_orders,
        "hu2023/prompts",
    ),
    "naturalstories": _published(
        "10,256 words of ten stories, with mean self-paced reading times (Futrell et al. 2021)",
        reading.naturalstories,
        "naturalstories/processed_wordinfo.tsv",
    ),
    "devarda2023": _published(
        "205 sentences, a row for each word, with reading times and EEG (de Varda, Marelli & Amenta 2023)",
        reading.devarda2023,
        "devarda2023/all_measures.csv",
    ),
    "bundled/items": _bundled("300 items with two verb phrases each, in both orders", generate_items),
    "bundled/final_appositives": _bundled(
        "300 items whose appositive ends the sentence, with the auxiliaries in both orders", generate_final_appositives
    ),
    "bundled/dialogues": _bundled(
        "48 two-person dialogues, a row for each turn",
        lambda: read_file(Path(__file__).parent / "bundled" / "dialogues.tsv"),
    ),
}


def load_named(name: str) -> Table:
    """A named source's table. Published files are downloaded on first use."""
    return _source(name).load(name)


def fetch(folder: Path, names: Iterable[str]) -> list[Path]:
    """Put the named sources' published files in `folder`, for use as REJOINDER_DATA_DIR, and return their paths."""
    paths = dict.fromkeys(path for name in names for path in _source(name).downloads)
    return copy_published(_files(paths), folder.expanduser())


def _source(name: str) -> NamedSource:
    if name not in NAMED:
        raise TaskError(f"There is no data source named '{name}'. {suggest(name, NAMED)}")
    return NAMED[name]


def _files(paths: Iterable[str]) -> list[PublishedFile]:
    return [file for path in paths for file in listed(path)]


def _digest(files: list[PublishedFile]) -> str:
    """A file's own hash, or for a folder the hash of what `sha256sum FOLDER/*` prints."""
    if len(files) == 1:
        return files[0].sha256
    return sha256("".join(f"{file.sha256}  {file.path}\n" for file in files).encode()).hexdigest()
