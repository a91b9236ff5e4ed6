"""MkDocs hooks: the references that are made from the code, and the links that lead out of the manual."""

import os
import re
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

import typer
from mkdocs.plugins import get_plugin_logger
from mkdocs.structure.nav import Link, Navigation
from mkdocs.structure.pages import Page

import rejoinder
from rejoinder.cli import app
from rejoinder.leaderboard.runs.result import result_schema

_LINK_TO_THE_REPOSITORY = re.compile(r"\[([^\]]+)\]\(\.\./([^)#]*)(#[^)]*)?\)")


def on_nav(nav: Navigation, **_: Any) -> Navigation:
    nav.items.insert(0, Link("Back to the leaderboard", "../index.html"))
    return nav


def on_page_markdown(markdown: str, page: Page, config: Any, **_: Any) -> str:
    def outside(link: re.Match[str]) -> str:
        text, path, anchor = link.groups("")
        if not (Path(config.docs_dir).parent / path).exists():
            get_plugin_logger("manual").warning(f"{page.file.src_uri} links to ../{path}, which does not exist.")
        repository = os.environ.get("REJOINDER_REPOSITORY")
        return f"[{text}]({repository}/blob/main/{path}{anchor})" if repository else text

    references = {"commands.md": _commands, "python.md": _python_names, "result-keys.md": _result_keys}
    made = references[page.file.src_uri]() if page.file.src_uri in references else []
    return "\n".join([_LINK_TO_THE_REPOSITORY.sub(outside, markdown), *made])


def _commands() -> Iterator[str]:
    root = typer.main.get_command(app)
    yield from _command(root, root.context_class(root, info_name="rejoinder"))


def _command(command: Any, context: Any) -> Iterator[str]:
    if hasattr(command, "commands"):
        for name, inner in command.commands.items():
            yield from _command(inner, inner.context_class(inner, info_name=name, parent=context))
        return
    name = " ".join([context.parent.command_path, context.info_name])
    usage = " ".join([name, *command.collect_usage_pieces(context)])
    yield f"\n## {name}\n\n{command.help}\n\n```sh\n{usage}\n```\n\n| Argument or flag | Meaning |\n|---|---|"
    for parameter in command.params:
        if record := parameter.get_help_record(context):
            written, meaning = record
            meaning = re.sub(r"docs/([\w-]+)\.md", r"[\1](\1.md)", _cell(meaning).replace("[", r"\["))
            yield f"| <code>{_cell(written)}</code> | {meaning} |"


def _python_names() -> Iterator[str]:
    for name in sorted(rejoinder.__all__, key=lambda name: (name[0].isupper(), name)):
        yield f"\n::: rejoinder.{name}"


def _result_keys() -> Iterator[str]:
    schema = result_schema()
    for part in (schema, *schema["$defs"].values()):
        yield f"\n## {part['title']}\n\n{part.get('description', '')}\n\n| Key | Holds | Note |\n|---|---|---|"
        for key, value in part["properties"].items():
            yield f"| `{key}` | {_type_of(value)} | {' '.join(value.get('description', '').split())} |"


def _type_of(schema: dict[str, Any]) -> str:
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if "anyOf" in schema:
        return " or ".join(map(_type_of, schema["anyOf"]))
    if isinstance(schema.get("additionalProperties"), dict):
        return f"{_type_of(schema['additionalProperties'])}, by name"
    return str(schema.get("const", schema["type"]))


def _cell(text: str) -> str:
    return escape(" ".join(text.split()), quote=False).replace("|", "&#124;")
