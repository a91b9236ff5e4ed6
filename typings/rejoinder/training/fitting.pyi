from benchmark.training.fitting import *  # noqa: F403
