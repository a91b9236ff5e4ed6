from model_adapters.hf.scorers import *  # noqa: F403
