"""Know a served model again. Its name may stand for other weights than when its scores were cached."""

import warnings

from rejoinder.model_adapters import Signature

from .cache import Cache

_MOST_UNDER_ONE_NAME = 1000


def known_as(name: str, signature: Signature, *, cache: bool) -> object:
    """The same value for as long as the model's answers stay within the signature's tolerance."""
    store = Cache(("readings", name, signature.setting), enabled=cache)
    earlier = store.read(range(_MOST_UNDER_ONE_NAME))
    closest = min(earlier.values(), key=signature.distance, default=None)
    if closest is not None and signature.fits(closest):
        return signature.setting, closest
    if earlier:
        warnings.warn(f"{name} answers otherwise than it did before, so its cached scores are not used.", stacklevel=2)
    store.write({len(earlier): signature.readings})
    return signature.setting, signature.readings
