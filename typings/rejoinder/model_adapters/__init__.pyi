from model_adapters import *  # noqa: F403
