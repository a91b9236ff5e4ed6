from model_adapters.hf.engine import *  # noqa: F403
