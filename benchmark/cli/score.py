"""`rejoinder score`."""

from dataclasses import asdict
from math import isnan
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from rejoinder.model_adapters import Options

from . import options

app = typer.Typer()


@app.command()
@options.with_model_options()
def score(
    model: options.Model,
    texts: Annotated[list[str] | None, Argument(metavar="[TEXT]...", help="What to score.")] = None,
    file: Annotated[Path | None, Option(help="A UTF-8 file with a text on each line.")] = None,
    context: Annotated[list[str] | None, Option(help="A turn that comes before. Repeat it for several.")] = None,
    dialogue: Annotated[bool, Option("--dialogue", help="Take each text as the reply to those before it.")] = False,
    per: Annotated[Literal["word", "token"], Option(help="What a row stands for.")] = "word",
    out: Annotated[Path | None, Option(help="Write a CSV or TSV file instead of printing a table.")] = None,
    table: Annotated[
        str | None, Option(help="A table with a word on each row, named as a task's `data` is. Its rows come back.")
    ] = None,
    word: Annotated[str | None, Option(metavar="COL", help="The table's column of words.")] = None,
    group: Annotated[
        list[str] | None, Option(metavar="COL", help="The column that names a word's text. Repeat it for several.")
    ] = None,
    order: Annotated[str | None, Option(metavar="COL", help="The column that numbers a text's words.")] = None,
    joiner: Annotated[str, Option(help="What stands between the table's words.", show_default="a space")] = " ",
    window: Annotated[int | None, Option(help="Tokens read at once.", show_default="all that the model can")] = None,
    stride: Annotated[int | None, Option(help="Tokens between windows.", show_default="half a window")] = None,
    word_boundary: Annotated[
        bool | None,
        Option(help="Count the space after a word as part of it (docs/words.md).", show_default="where it is defined"),
    ] = None,
    bits: Annotated[bool, Option("--bits", help="Give bits in place of nats.")] = False,
    entropy: Annotated[bool, Option("--entropy", help="Add the next-token entropy just before each row.")] = False,
    top: Annotated[
        int | None, Option(min=1, metavar="K", help="Add each row's rank, and the K likeliest tokens in its place.")
    ] = None,
    *,
    chosen: Options,
) -> None:
    """Give the surprisal of each word or token of your own text, dialogue or table of words."""
    from rejoinder.leaderboard import Inputs, check_table_path, write_csv
    from rejoinder.tasks import TaskError

    from ..engine.word_table import word_table
    from ..word_surprisal import surprisal, table_surprisal

    if table and (texts or file or context or dialogue or per != "word"):
        raise TaskError(
            "--table gives a row for each of its words. Leave out texts, --file, --context, --dialogue and --per."
        )
    if not table and (word or group or order or joiner != " "):
        raise TaskError("--word, --group, --order and --joiner describe a table. Name it with --table.")
    if table and not word:
        raise TaskError("Name the table's column of words with --word.")
    given = word_table(table, [word, *(group or ()), order]) if table else None
    if out:
        check_table_path(out, Inputs(_files_read(model, file), given.tidy.hashes.values() if given else ()))
    settings = asdict(chosen)
    settings["top"] = top or 0
    settings |= {"window": window, "stride": stride, "word_boundary": word_boundary, "bits": bits, "entropy": entropy}
    if given and word:
        rows = table_surprisal(
            model, given, word=word, group=group or (), order=order, joiner=joiner, progress=True, **settings
        )
        write_csv(map(_without_nan, rows), out, as_given=True)
        return
    rows = surprisal(model, _texts(texts, file), context=context or (), per=per, dialogue=dialogue, **settings)
    if out:
        write_csv(rows, out)
    else:
        _print(rows, per, ["surprisal", "entropy"] if entropy else ["surprisal"], top or 0)


def _texts(texts: list[str] | None, file: Path | None) -> list[str]:
    from rejoinder.tasks import TaskError

    try:
        lines = file.read_text(encoding="utf-8-sig").split("\n") if file else []
    except UnicodeDecodeError:
        raise TaskError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    given = [*(texts or ()), *filter(str.strip, lines)]
    if not given:
        raise TaskError("There is nothing to score. Give a text in quotes, --file or --table.")
    return given


def _without_nan(row: dict[str, Any]) -> dict[str, Any]:
    """R, pandas and spreadsheets all take an empty cell for a missing number."""
    return {column: None if isinstance(cell, float) and isnan(cell) else cell for column, cell in row.items()}


def _print(rows: list[dict[str, Any]], per: str, measures: list[str], top: int) -> None:
    from tabulate import tabulate

    cells = [[row["text"], row[per], *(f"{row[measure]:7.3f}" for measure in measures)] for row in rows]
    columns = {"text": "right", per: "left"} | dict.fromkeys(measures, "right")
    if top:
        columns |= {"rank": "right", "likeliest": "left"}
        for own, row in zip(cells, rows, strict=True):
            likeliest = [(row[f"top_{place}"], row[f"top_{place}_probability"]) for place in range(1, top + 1)]
            own += [row["rank"], "  ".join(f"{token!r} {share:.3f}" for token, share in likeliest if token is not None)]
    typer.echo(tabulate(cells, list(columns), disable_numparse=True, colalign=list(columns.values())))
    methods = dict.fromkeys(row["surprisal_method"] for row in rows)
    typer.echo(f"Method: {', '.join(methods)} (docs/words.md).", err=True)


def _files_read(model: str, file: Path | None) -> list[Path]:
    from rejoinder.model_adapters import local_path

    # A table in a model's folder is an earlier output, and no part of the model.
    files = [path for path in local_path(model).glob("*") if path.suffix not in (".csv", ".tsv")]
    return [*files, file] if file else files
