from model_adapters.hf.engine.arithmetic import *  # noqa: F403
