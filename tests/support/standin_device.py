"""A device that computes on the CPU, and refuses what a GPU would: CPU tensors among its own, and float64, as MPS does.

Importing this changes PyTorch for good, so it needs a process of its own. It says nothing of rounding or speed.
"""

import torch
from torch.utils import backend_registration
from torch.utils._python_dispatch import return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

NAME = "standin"
aten = torch.ops.aten
_TRANSFERS = (aten.copy_.default, aten._to_copy.default)
_INDEXING = (aten.index.Tensor, aten.index_put.default, aten.index_put_.default, aten._index_put_impl_.default)
_FACTORIES = (
    *(aten.empty.memory_format, aten.empty_strided.default, aten.scalar_tensor.default, aten.eye.default),
    *(aten.arange.default, aten.arange.start, aten.arange.start_step),
    *(aten.full.default, aten.ones.default, aten.zeros.default),
)


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl
    operations = 0

    @staticmethod
    def __new__(cls, values, requires_grad=None):
        if requires_grad is not None:  # accelerate makes a parameter by calling the class of the one that it replaces.
            return torch.nn.Parameter(values, requires_grad)
        if values.dtype == torch.float64:
            raise TypeError("The device has no float64.")
        layout = {"strides": values.stride(), "storage_offset": values.storage_offset(), "dtype": values.dtype}
        tensor = torch.Tensor._make_wrapper_subclass(cls, values.shape, device=f"{NAME}:0", **layout)
        tensor.held = values
        return tensor

    def __repr__(self):
        return f"OnDevice({self.held})"

    def tolist(self):
        return self.held.tolist()

    # With these two, a checkpoint can be saved.
    def untyped_storage(self):
        return self.held.untyped_storage()

    def __reduce_ex__(self, protocol):
        return self.held.__reduce_ex__(protocol)

    def __tensor_flatten__(self):
        return ["held"], None

    @staticmethod
    def __tensor_unflatten__(inner, *_):
        return OnDevice(inner["held"])

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        if any(kind is not cls for kind in types if kind.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__):
            return NotImplemented  # A wrapper around a device's tensor goes first.
        cls.operations += 1
        kwargs = kwargs or {}
        _refuse_a_mix(operation, args, kwargs)
        plain_args, plain_kwargs = tree_map_only(cls, lambda tensor: tensor.held, (args, kwargs))
        leaves = (kwargs.get("device") or torch.device(NAME)).type != NAME
        if kwargs.get("device") and not leaves:
            plain_kwargs["device"] = torch.device("cpu")
        result = operation(*plain_args, **plain_kwargs)
        if leaves or result is None or (operation is aten.copy_.default and not isinstance(args[0], cls)):
            return result
        if "out" in kwargs:
            if kwargs["out"].shape != result.shape:
                torch.utils.swap_tensors(kwargs["out"], cls(result))
            return kwargs["out"]
        return return_and_correct_aliasing(operation, args, kwargs, tree_map_only(torch.Tensor, cls, result))


def _refuse_a_mix(operation, args, kwargs):
    """CUDA's rules: a single number may come from the CPU, and so may the indices into a device's tensor."""
    if operation in _TRANSFERS:
        return
    operands = (args[0], *args[2:3]) if operation in _INDEXING else tree_leaves((args, kwargs))
    if any(isinstance(each, torch.Tensor) and not isinstance(each, OnDevice) and each.ndim for each in operands):
        raise RuntimeError(f"Expected all tensors to be on the same device, in {operation}.")


class _Backend(backend_registration._DummyBackendModule):
    get_rng_state = staticmethod(lambda device=None: torch.get_rng_state())
    set_rng_state = staticmethod(lambda state, device=None: torch.set_rng_state(state))
    get_amp_supported_dtype = staticmethod(lambda: [torch.float16, torch.bfloat16])


def _made_on_the_cpu(factory):
    return lambda *args, **kwargs: OnDevice(factory(*args, **kwargs | {"device": torch.device("cpu")}))


def _copy(source, target, non_blocking=False):
    getattr(target, "held", target).copy_(getattr(source, "held", source))
    return target


backend_registration._setup_privateuseone_for_python_backend(NAME, backend_module=_Backend())
_library = torch.library.Library("aten", "IMPL")
for _factory in _FACTORIES:
    _library.impl(_factory, _made_on_the_cpu(_factory), "PrivateUse1")
_library.impl("_copy_from", _copy, "PrivateUse1")
torch.__future__.set_swap_module_params_on_conversion(True)
torch.accelerator.empty_cache = lambda: None  # It has no allocator.
