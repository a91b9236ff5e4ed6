from benchmark.training.objective import *  # noqa: F403
