from model_adapters.trained import *  # noqa: F403
