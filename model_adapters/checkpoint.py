"""Find a checkpoint and identify its contents, without importing torch."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .interface import ModelError

ADAPTER_CONFIG = "adapter_config.json"
MODULE_LIST = "modules.json"
TRAINING_RECORD = "training.json"
_CONFIGS = ("config.json", ADAPTER_CONFIG)
TOKENIZER_FILES = (
    "tokenizer.json",
    "tokenizer_config.json",
    "vocab.json",
    "vocab.txt",
    "tokenizer.model",
    "spiece.model",
)
_WEIGHT_SUFFIXES = (".safetensors", ".bin")
_DECISIVE_SUFFIXES = {*_WEIGHT_SUFFIXES, ".json", ".txt", ".model", ".codes", ".jinja", ".py"}
_NOT_THE_MODEL = re.compile(r"trainer_state\.json|(training_args|optimizer|scheduler)\.bin|(result|\w+_results)\.json")

Stamp = tuple[tuple[object, ...], ...]


@dataclass(frozen=True)
class Checkpoint:
    """A Hub repository at a commit, or a folder with a hash of its weights, config and tokenizer."""

    id: str
    commit: str | None = None
    weights_hash: str | None = None
    base: "Checkpoint | None" = None
    """What a PEFT adapter is applied to."""
    training: dict[str, Any] | None = None
    """The record that `rejoinder train` left with it."""
    stamp: Stamp = field(default=(), compare=False, repr=False)
    """The state of a folder's files just before they were hashed."""
    tokenizer: "Checkpoint | None" = None
    """Where the tokenizer is, if the user named one."""

    @property
    def fingerprint(self) -> str:
        own = self.weights_hash or f"{self.id}@{self.commit}"
        return "+".join([own, *(part.fingerprint for part in (self.base, self.tokenizer) if part)])


def local_path(name: str) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises on an unknown user)


def find_checkpoint(name: str) -> Checkpoint:
    """`name` is a folder, a Hub id, or `id@revision`."""
    folder = local_path(name)
    if not folder.is_dir():
        if folder.exists() or name.startswith((".", "/", "~")):
            raise ModelError(f"'{name}' is not a folder. Give the folder that holds config.json, or a Hub id.")
        repository, _, revision = name.partition("@")
        config = _first_on_hub(repository, revision or None, _CONFIGS)
        commit = config.parent.name
        config = checkpoint_file(Checkpoint(repository, commit), ADAPTER_CONFIG, if_at_hand=True) or config
        return Checkpoint(repository, commit=commit, base=_base(config), training=_training(config, repository, commit))
    for config in (folder / file for file in reversed(_CONFIGS)):
        if config.is_file():
            stamp = folder_stamp(folder)
            return Checkpoint(str(folder), None, folder_hash(folder), _base(config), _training(config), stamp)
    if (folder / MODULE_LIST).is_file():
        raise ModelError(
            f"'{name}' is a sentence-transformers model with no transformer at the top of its folder. Save it again "
            "with a current sentence-transformers, or wrap it in an adapter of your own (docs/models.md)."
        )
    inner = sorted(config.parent for config in folder.glob("*/config.json"))
    hint = f"Did you mean {inner[-1]}?" if inner else "Give a folder written by save_pretrained()."
    raise ModelError(f"The folder '{name}' has no config.json. {hint}")


def find_tokenizer(name: str) -> Checkpoint:
    """`name` is as for `find_checkpoint`. A folder's hash leaves out any weights that it also holds."""
    folder = local_path(name)
    if folder.is_dir():
        return Checkpoint(str(folder), weights_hash=folder_hash(folder, with_weights=False))
    if folder.exists() or name.startswith((".", "/", "~")):
        raise ModelError(f"'{name}' is not a folder. Give the folder that holds the tokenizer's files, or a Hub id.")
    repository, _, revision = name.partition("@")
    return Checkpoint(repository, commit=_first_on_hub(repository, revision or None, TOKENIZER_FILES).parent.name)


def _first_on_hub(repository: str, revision: str | None, files: Sequence[str]) -> Path:
    from huggingface_hub import hf_hub_download

    failures = []
    for file in files:
        try:
            return Path(hf_hub_download(repository, file, revision=revision))
        except Exception as error:  # The client raises its own errors and those of its HTTP library.
            failures.append(error)
    raise ModelError(
        f"'{repository}' is not a folder here, and the Hugging Face Hub did not give it"
        f"{f' at revision {revision}' if revision else ''} ({first_line(failures[0])}). "
        "Check the spelling and the network; for a private or gated model, run `hf auth login`."
    )


def _base(config: Path) -> Checkpoint | None:
    if config.name != ADAPTER_CONFIG:
        return None
    try:
        settings = json.loads(config.read_bytes())
        name = settings["base_model_name_or_path"]
    except (ValueError, KeyError):
        name = None
    if not name:
        raise ModelError(f"{config} does not name a base model. Set base_model_name_or_path in it.")
    if Path(name).resolve() == config.parent.resolve():
        raise ModelError(f"{config} names its own folder as the base model. Keep the adapter in a folder of its own.")
    return find_checkpoint(f"{name}@{settings['revision']}" if settings.get("revision") else name)


def _training(config: Path, repository: str | None = None, commit: str | None = None) -> dict[str, Any] | None:
    if b'"rejoinder"' not in config.read_bytes():
        return None
    try:
        record = checkpoint_file(Checkpoint(repository or str(config.parent), commit), TRAINING_RECORD)
        return dict(json.loads(record.read_bytes())) if record else None
    except (ValueError, TypeError):
        raise ModelError(f"{config.parent / TRAINING_RECORD} is damaged. Restore it, or remove it.") from None


def checkpoint_file(checkpoint: Checkpoint, name: str, *, if_at_hand: bool = False) -> Path | None:
    """None if there is no such file. With `if_at_hand`, also if only the Hub could tell and it is out of reach."""
    if not checkpoint.commit:
        path = Path(checkpoint.id, name)
        return path if path.is_file() else None
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError, LocalEntryNotFoundError

    # The cache also remembers which files a commit does not have.
    known = try_to_load_from_cache(checkpoint.id, name, revision=checkpoint.commit)
    if known:
        return Path(known) if isinstance(known, str) else None
    try:
        return Path(hf_hub_download(checkpoint.id, name, revision=checkpoint.commit))
    except LocalEntryNotFoundError as error:
        # A mirror of the Hub says "not found" with a plain 404, which the client takes for a lost connection.
        is_absent = isinstance(error.__cause__, HfHubHTTPError) and error.__cause__.response.status_code == 404
        if if_at_hand or is_absent:
            return None
        raise ModelError(
            f"The scores of '{checkpoint.id}' depend on its {name}, if it has one, and the Hub is out of reach. "
            "Run it once with a network, or give a folder."
        ) from None
    except EntryNotFoundError:
        return None


def folder_hash(folder: Path, *, with_weights: bool = True) -> str:
    digest = hashlib.sha256()
    try:
        for path in _decisive_files(folder):
            if with_weights or path.suffix not in _WEIGHT_SUFFIXES:
                with path.open("rb") as file:
                    digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    except FileNotFoundError:
        raise changed_error(folder) from None
    return digest.hexdigest()


def folder_stamp(folder: Path) -> Stamp:
    """Quick to take, and different after any write to the files that are hashed."""
    try:
        states = [(os.path.relpath(path, folder), path.stat()) for path in _decisive_files(folder)]
    except FileNotFoundError:
        return ()
    # `cp -p` keeps the time of modification, but nothing keeps the time of change.
    return tuple((name, state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns) for name, state in states)


def changed_error(folder: Path) -> ModelError:
    return ModelError(
        f"The files in '{folder}' changed while they were in use, so no score could be tied to one set of weights. "
        "Run again once they are saved, or on a copy that nothing writes to."
    )


def _decisive_files(folder: Path) -> list[Path]:
    paths = {*folder.iterdir(), *folder.glob("*_Pooling/config.json")}
    for module in _module_folders(folder):
        paths.update(module.glob("*"))
    return sorted(
        path
        for path in paths
        if path.suffix in _DECISIVE_SUFFIXES and not _NOT_THE_MODEL.fullmatch(path.name) and path.is_file()
    )


def _module_folders(folder: Path) -> list[Path]:
    """Where sentence-transformers keeps the layers that follow the transformer."""
    try:
        return [folder / module["path"] for module in json.loads((folder / MODULE_LIST).read_bytes())]
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        return []  # A damaged list is refused at loading.


def first_line(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:300].rstrip(".")
