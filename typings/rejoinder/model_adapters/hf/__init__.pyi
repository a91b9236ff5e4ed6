from model_adapters.hf import *  # noqa: F403
