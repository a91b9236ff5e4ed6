"""Read a checkpoint's tokenizer as it was saved, and warn of one that may not be the model's own."""

import warnings
from pathlib import Path
from typing import Any

import transformers
from huggingface_hub import try_to_load_from_cache
from huggingface_hub.errors import HFValidationError
from tokenizers import Tokenizer

from ...checkpoint import TOKENIZER_FILES, Checkpoint, changed_error, checkpoint_file, find_tokenizer
from ...interface import ModelError
from ...options import Options

_SAVED = "tokenizer.json"
# Each shows one way in which two pipelines over one vocabulary can differ.
_PROBES = (
    "The Dog didn't bark, I'M told.",
    "Add ½ cup, or 12345 grams, in 1999.",
    "Zoë's cafe\u0301 has ﬁne crêpes…",
    'Tea?\n"No."\n\nYes,  please.',
    "学校に行きました。",
)
# Embedding tables are padded to a round size, which leaves a few rows without a token.
_LEAST_SHARE_OF_ROWS = 0.9
_MOST_PADDING_ROWS = 128


def read_tokenizer(checkpoint: Checkpoint, options: Options, *, as_saved: bool) -> Any:
    """The one that the user named, or else the checkpoint's own, or None."""
    own, source = _read(checkpoint, options, as_saved=as_saved), checkpoint.tokenizer
    if source is None:
        return own
    named = _read(source, options, as_saved=as_saved)
    if named is None:
        raise ModelError(f"'{source.id}' holds no tokenizer. Give --tokenizer a folder or a Hub id that has one.")
    if source.weights_hash and find_tokenizer(source.id) != source:
        raise changed_error(Path(source.id))
    if own is not None:
        own_tokens = {id_: token for token, id_ in own.get_vocab().items()}
        if any(own_tokens.get(id_, token) != token for token, id_ in named.get_vocab().items()):
            raise ModelError(
                f"'{checkpoint.id}' has a tokenizer of its own, with other tokens than '{source.id}'. "
                "Leave out --tokenizer."
            )
    return named


def _read(checkpoint: Checkpoint, options: Options, *, as_saved: bool) -> Any:
    """None if the checkpoint has none: transformers would make an empty one from the config."""
    if not any(checkpoint_file(checkpoint, name, if_at_hand=True) for name in TOKENIZER_FILES):
        return None
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        checkpoint.id, revision=checkpoint.commit, trust_remote_code=options.trust_remote_code
    )
    saved = checkpoint_file(checkpoint, _SAVED, if_at_hand=True)
    if saved and hasattr(tokenizer, "backend_tokenizer"):
        if as_saved:
            _restore(tokenizer, Tokenizer.from_file(str(saved)))
        else:
            _warn_if_rebuilt(tokenizer, saved, "It is used as it is, as sentence-transformers does.")
    return tokenizer if len(tokenizer) > len(tokenizer.get_added_vocab()) + 1 else None


def _restore(tokenizer: Any, saved: Any) -> None:
    """transformers keeps only the file's vocabulary, and builds the other stages from the tokenizer's class."""
    backend = tokenizer.backend_tokenizer
    backend.normalizer, backend.model, backend.decoder = saved.normalizer, saved.model, saved.decoder
    if not _regex_is_repaired(tokenizer):
        backend.pre_tokenizer = saved.pre_tokenizer
    # A translation model's special tokens follow the languages in its config.
    if saved.post_processor is None or hasattr(tokenizer, "src_lang"):
        return
    # This stage also trims offsets, which is no part of what the model reads. So it changes only if the tokens would.
    if _framing(saved) != _framing(backend):
        backend.post_processor = saved.post_processor


def _framing(pipeline: Any) -> list[tuple[list[int], list[int]]]:
    pipeline.no_padding()
    pipeline.no_truncation()
    return [(encoding.ids, encoding.type_ids) for encoding in (pipeline.encode("a"), pipeline.encode("a", "a"))]


def _regex_is_repaired(tokenizer: Any) -> bool:
    return bool(getattr(tokenizer.backend_tokenizer, "fix_mistral_regex", False))


def warn_if_rebuilt(tokenizer: Any) -> None:
    """For a caller's own tokenizer, which is used as it is."""
    source = getattr(tokenizer, "name_or_path", "")
    if not source or not hasattr(tokenizer, "backend_tokenizer"):
        return
    saved = Path(source, _SAVED)
    if not saved.is_file():
        try:
            cached = try_to_load_from_cache(source, _SAVED)
        except HFValidationError:
            return
        if not isinstance(cached, str):
            return
        saved = Path(cached)
    way_out = f"To use the file, load the tokenizer with PreTrainedTokenizerFast.from_pretrained('{source}')."
    _warn_if_rebuilt(tokenizer, saved, way_out)


def _warn_if_rebuilt(tokenizer: Any, file: Path, way_out: str) -> None:
    if _regex_is_repaired(tokenizer):
        return
    pipeline = Tokenizer.from_file(str(file))
    pipeline.no_padding()
    pipeline.no_truncation()
    as_saved = [pipeline.encode(text).ids for text in _PROBES]
    pipeline.normalizer = tokenizer.backend_tokenizer.normalizer
    pipeline.pre_tokenizer = tokenizer.backend_tokenizer.pre_tokenizer
    for text, ids in zip(_PROBES, as_saved, strict=True):
        if pipeline.encode(text).ids != ids:
            warnings.warn(
                f"The tokenizer splits some texts, such as {text!r}, differently from the {_SAVED} of "
                f"'{tokenizer.name_or_path}', so the model may get tokens that it was not trained on. {way_out}",
                stacklevel=2,
            )
            return


def refuse_if_foreign(name: str, model: Any, tokenizer: Any, kind: str) -> None:
    """For one that the user named, since nothing else ties it to the model."""
    sign = _sign_of_another_model(model, tokenizer, kind)
    if sign:
        raise ModelError(
            f"The tokenizer '{tokenizer.name_or_path}' does not fit '{name}': {sign}. If the model was trained with it "
            "all the same, save it into the model's folder, and leave out --tokenizer."
        )


def warn_if_foreign(name: str, model: Any, tokenizer: Any, kind: str) -> None:
    sign = _sign_of_another_model(model, tokenizer, kind)
    if sign:
        warnings.warn(
            f"The tokenizer of '{name}' may be another model's: {sign}. If it is, the scores mean nothing; "
            "save the model with the tokenizer that it was trained with.",
            stacklevel=2,
        )


def _sign_of_another_model(model: Any, tokenizer: Any, kind: str) -> str | None:
    config = model.config.get_text_config()
    rows = model.get_input_embeddings().weight.shape[0]
    too_few = len(tokenizer) < min(_LEAST_SHARE_OF_ROWS * rows, rows - _MOST_PADDING_ROWS)
    if too_few or tokenizer.vocab_size > rows:
        return f"it has {len(tokenizer)} tokens and the model has {rows}"
    if kind != "causal":
        return None
    ends = getattr(config, "eos_token_id", None)
    named = [getattr(config, "bos_token_id", None), *(ends if isinstance(ends, list) else [ends])]
    # A model that was trained from scratch often keeps its class's default ids, which it may not even have.
    markers = [token for token in named if token is not None and 0 <= token < rows]
    if markers and not set(markers) & {*tokenizer.all_special_ids, *tokenizer.get_added_vocab().values()}:
        token = tokenizer.convert_ids_to_tokens(markers[0])
        return f"the config starts or ends a text with token {markers[0]}, which is the ordinary {token!r} to it"
    for_an_encoder = tokenizer.cls_token_id is not None and tokenizer.bos_token_id is tokenizer.eos_token_id is None
    if for_an_encoder and tokenizer.cls_token_id not in markers and not getattr(config, "is_decoder", False):
        return f"it is made for a masked model, with {tokenizer.cls_token} and no start or end token"
    return None
