"""The fields that a user adds to every request, and the form in which a result may hold them."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..interface import ModelError

HIDDEN = "[hidden]"
# What is sent, what comes back, and all that reshapes the distribution, under the names that servers have for it.
_DECIDES_SCORES = re.compile(
    r"model|messages|prompt|suffix|echo|stream\w*|n|best_of|seed|stop\w*|ignore_eos|tools?|tool_choice|functions?"
    r"|function_call|prediction|(max|min)_(new_|completion_|output_)?tokens|(n|num)_predict|\w*(log)?_?probs\w*"
    r"|logits?_\w+|allowed_token_ids|bad_words|\w*temp(erature)?(_\w+)?|top_\w+|min_p|typical_p|tfs_z|\w+_penalty"
    r"|(mirostat|xtc|dry|sampl)\w*|use_beam_search|response_format|grammar\w*|json_schema|regex|ebnf|guided_\w+"
    r"|structured_outputs|truncat\w+|transforms|add_special_tokens|add_generation_prompt|continue_final_message"
    r"|return_tokens_as_token_ids|cache_prompt|models"
)
_PRIVATE_NAME = re.compile(r"key|secret|pass|auth|credential|cookie|session|user|token\Z", re.IGNORECASE)
_SHORTEST_SECRET = 4
_PLAIN_WORD = re.compile(r"[A-Z]?[a-z_ -]{0,16}")


class ExtraFields:
    def __init__(self, given: str | Mapping[str, Any] | None, key: str) -> None:
        """`key` is the API key. No message repeats what was given, since that may hold a secret."""
        self.sent = _parsed(given)
        self.secrets: list[str] = []
        """What `recorded` leaves out, so that it can be kept out of a server's messages too."""
        self._key = key
        for name in self.sent:
            if _DECIDES_SCORES.fullmatch(name.lower()):
                raise ModelError(f"--extra-body cannot set `{name}`, since the scores would no longer be exact.")
        if HIDDEN in _values_in(self.sent):
            raise ModelError(f"--extra-body holds {HIDDEN}, which a result has for a private value. Give the value.")
        self.recorded = json.dumps(self._public(self.sent), sort_keys=True)

    def _public(self, value: Any, name: str = "") -> Any:
        """A secret can go by any name, so the only texts that are kept are plain words such as "low"."""
        is_private_text = isinstance(value, str) and (value == self._key or not _PLAIN_WORD.fullmatch(value))
        if is_private_text or (_PRIVATE_NAME.search(name) and not isinstance(value, bool)):
            self.secrets += [str(part) for part in _values_in(value) if len(str(part)) >= _SHORTEST_SECRET]
            return HIDDEN
        if isinstance(value, dict):
            return {name: self._public(part, name) for name, part in value.items()}
        if isinstance(value, list):
            return [self._public(part) for part in value]
        return value


def _parsed(given: str | Mapping[str, Any] | None) -> dict[str, Any]:
    try:
        fields = json.loads(given) if isinstance(given, str) else dict(given or {})
        fields = json.loads(json.dumps(fields, allow_nan=False))
    except (TypeError, ValueError):
        fields = None
    if not isinstance(fields, dict):
        raise ModelError("""--extra-body takes a JSON object, such as '{"reasoning_effort": "none"}'.""")
    return fields


def _values_in(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _values_in(part)
    else:
        yield value
