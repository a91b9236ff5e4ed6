"""How far two honest computations of one score may lie apart."""

# Batches and hardware change the order of sums. This is the share of a score's size, plus one, that they may move it.
# float32's is set by pythia-70m, whose scores move a hundred times as far as distilgpt2's.
_NOISE = {"float32": 1e-3, "float16": 1e-2, "bfloat16": 5e-2}


def noise_of(dtype: str) -> float:
    return _NOISE.get(dtype, _NOISE["float32"])
