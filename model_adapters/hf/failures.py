"""Turn the failures of loading a model into messages."""

from collections.abc import Iterator
from contextlib import contextmanager

import transformers

from ..checkpoint import first_line
from ..interface import ModelError


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Hide transformers' loading reports, whose substance is checked here, and turn its failures into ours."""
    logging = transformers.utils.logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    except ModelError:
        raise
    except Exception as error:  # Damaged or foreign files fail in many libraries, each in its own way.
        if "trust_remote_code" in str(error):
            raise ModelError(
                f"'{name}' needs to run its own code. If you trust it, pass --trust-remote-code."
            ) from error
        raise ModelError(
            f"Cannot load '{name}': {first_line(error)}. "
            "It needs a config, weights and a tokenizer that transformers can load, and the memory to hold them."
        ) from error
    finally:
        logging.set_verbosity(verbosity)
