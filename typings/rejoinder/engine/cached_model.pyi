from benchmark.engine.cached_model import *  # noqa: F403
