from model_adapters.hf.scorers.trained import *  # noqa: F403
