from benchmark.training.recipe import *  # noqa: F403
