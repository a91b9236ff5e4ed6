"""Know whether a server still has the same model, from what it makes of a few fixed texts."""

import json
from collections.abc import Callable

from ..interface import ModelError
from ..provider import Readings, Signature

_READINGS_AT_FIRST = 3
_TRIES_TO_AGREE = 5
# In nats a token. Rounding in float32 comes to a tenth of the first, and weights that differ to more than the second.
_LEAST_TOLERANCE = 0.01
_MOST_THAT_TELLS = 0.1


class Recognition:
    def __init__(self, address: str, setting: object, read: Callable[[], Readings], *, can_tell: bool) -> None:
        """`can_tell` is False if other weights could well give the same readings."""
        self._address, self._read = address, read
        # A server's rounding changes from call to call, so that is measured, and allowed for.
        *earlier, last = (Signature(json.dumps(setting, sort_keys=True), read()) for _ in range(_READINGS_AT_FIRST))
        tolerance = _LEAST_TOLERANCE + 4 * max(last.distance(other.readings) for other in earlier)
        self.tells_models_apart = can_tell and all(last.readings) and tolerance <= _MOST_THAT_TELLS
        self.signature = Signature(last.setting, last.readings, tolerance)

    def require_same_model(self) -> None:
        if not any(self.signature.fits(self._read()) for _ in range(_TRIES_TO_AGREE)):
            raise ModelError(
                f"The model at {self._address} answers otherwise than it did at first, so its weights or settings have "
                "changed. What was scored since the last check is dropped. Run again."
            )
