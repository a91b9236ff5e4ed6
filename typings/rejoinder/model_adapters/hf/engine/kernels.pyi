from model_adapters.hf.engine.kernels import *  # noqa: F403
