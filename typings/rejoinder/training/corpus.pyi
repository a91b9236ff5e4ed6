from benchmark.training.corpus import *  # noqa: F403
