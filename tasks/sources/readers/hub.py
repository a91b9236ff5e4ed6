"""A data set on the Hugging Face Hub, or in a folder laid out like one."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...errors import TaskError, suggest
from ..hashing import rows_digest
from ..table import Table, name_key
from .grid import check_bytes, check_size
from .records import BATCH_ROWS, read_batches

_MOST_CSV_COLUMNS = 1_000


def read_hub(
    dataset: str,
    *,
    config: str | None = None,
    split: str | None = None,
    revision: str | None = None,
    expected: Collection[str] = (),
) -> Table:
    """One split, which may go unnamed if it is the only one. `datasets` 4 and later runs no code from a data set."""
    label = Path(dataset).resolve().name if Path(dataset).is_dir() else dataset
    try:
        split, data = _load(label, dataset, config, split, revision)
    except TaskError:
        raise
    except Exception as error:  # datasets passes on whatever its network, file and parsing libraries raise.
        cause = " ".join(str(error.__cause__ or error).split())[:400]
        raise TaskError(
            f"Could not load the data set '{dataset}': {cause}\n"
            "Check its name, `config`, `split` and `revision` under `data:`, and the network."
        ) from None
    name = ":".join(filter(None, (label, config, split)))
    check_size(name, data.num_rows, data.num_columns)
    table = read_batches(name, data.with_format("arrow").iter(BATCH_ROWS), frozenset(map(name_key, expected)))
    return replace(table, hashes={name: rows_digest(table.rows)})


def _load(label: str, dataset: str, config: str | None, split: str | None, revision: str | None) -> tuple[str, Any]:
    import datasets

    builder = datasets.load_dataset_builder(dataset, config, revision=revision)
    stated_splits = builder.info.splits or {}
    splits = [str(name) for name in builder.config.data_files or stated_splits]
    if split is None:
        if len(splits) != 1:
            raise TaskError(f"'{label}' has several splits. Set `split` under `data:` to one of {', '.join(splits)}.")
        split = splits[0]
    if splits and split.isidentifier() and split not in splits:
        raise TaskError(f"'{label}' has no split '{split}'. {suggest(split, splits)}")
    stated = stated_splits.get(split)
    if stated:  # Refuse before downloading, where the size is stated.
        check_size(label, stated.num_examples or 0, 1)
        check_bytes(label, stated.num_bytes or 0)
    options = _csv_as_text(builder.info.features or {}) if builder.name == "csv" else {}
    return split, datasets.load_dataset(dataset, config, split=split, revision=revision, **options)


def _csv_as_text(declared: dict[str, Any]) -> dict[str, object]:
    """Left to itself, the CSV loader turns NA and None into missing values and 007 into 7."""
    if not declared:
        return {"converters": dict.fromkeys(range(_MOST_CSV_COLUMNS), str), "na_filter": False}
    typed = [column for column, kind in declared.items() if not getattr(kind, "dtype", "").endswith("string")]
    return {"keep_default_na": False, "na_values": {column: ["", "NA", "N/A", "NaN", "nan"] for column in typed}}
