"""A stand-in for a GPU: it computes on the CPU, and refuses what CUDA would refuse.

A tensor is "on the card" if its storage is marked, so views and parameters stay where they are.
It finds faults of placement, and says nothing of CUDA's own kernels, precision or memory.
"""

from contextlib import contextmanager
from unittest.mock import patch

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

CARD, HOST = torch.device("cuda", 0), torch.device("cpu")
# These take tensors from either side.
CROSSING = {"copy_", "_has_compatible_shallow_copy_type", "__set__", "__deepcopy__", "view_as"}
CROSSING |= {"expand_as", "reshape_as", "is_same_size", "backward"}
INDEXING = {"__getitem__", "__setitem__", "index_put_"}
NO_PLACE = {"untyped_storage", "_parse_to", "device"}


class WrongDeviceError(RuntimeError):
    pass


def is_on_card(tensor):
    with torch._C.DisableTorchFunction():
        return getattr(tensor.untyped_storage(), "on_card", False)


def marked(value):
    for tensor in tree_leaves(value):
        if isinstance(tensor, Tensor):
            tensor.untyped_storage().on_card = True
    return value


def names_card(value):
    is_device = isinstance(value, torch.device)
    return value.type == "cuda" if is_device else isinstance(value, str) and value[:4] == "cuda"


class StandIn(TorchFunctionMode):
    operations = 0  # that ran on the card

    def __torch_function__(self, function, types, arguments=(), options=None):
        options, name = options or {}, function.__name__
        if name in NO_PLACE:
            return function(*arguments, **options)
        if name == "__get__":
            return self.attribute(function, arguments[0])
        if name in ("to", "cpu", "cuda", "type_as"):
            return self.moved(name, *arguments, **options)
        tensors = [own for own in tree_leaves((arguments, options)) if isinstance(own, Tensor)]
        on_card = [is_on_card(own) for own in tensors]
        self.check(name, tensors, on_card)
        device = options.get("device")
        lands_on_card = any(on_card) if device is None else names_card(device)
        if name.startswith("new_") or name == "copy_":
            lands_on_card = on_card[0] if device is None else lands_on_card
        if lands_on_card and options.get("generator") is not None:
            raise WrongDeviceError(f"{name} got a generator of the host")
        if names_card(device):
            options = options | {"device": HOST}
        result = function(*arguments, **options)
        if name in ("as_tensor", "asarray") and device is not None:
            result = result.clone()  # or it would mark its source
        self.operations += lands_on_card
        return marked(result) if lands_on_card else result

    def check(self, name, tensors, on_card):
        if not any(on_card) or name in CROSSING:
            return
        if name in ("numpy", "__array__"):
            raise WrongDeviceError("a tensor on the card cannot become an array")
        # CUDA takes single numbers from the host, and indices.
        strays = [own for own, card in zip(tensors, on_card, strict=True) if not card and own.dim()]
        if name in INDEXING and on_card[0]:
            strays = [own for own in strays if own.is_floating_point() and name == "index_put_"]
        if strays and name not in ("tensor", "as_tensor", "new_tensor"):
            raise WrongDeviceError(f"{name} got tensors from both the card and the host")

    def attribute(self, getter, tensor):
        value = getter(tensor)
        if not is_on_card(tensor):
            return value
        places = {"device": CARD, "is_cuda": True, "is_cpu": False}
        return places.get(getter.__self__.__name__, marked(value))

    def moved(self, name, tensor, *arguments, **options):
        given, was = (*arguments, *options.values()), is_on_card(tensor)
        goes = {"cpu": False, "cuda": True}.get(name, was)
        for own in given:
            if isinstance(own, Tensor | torch.device | str):
                goes = is_on_card(own) if isinstance(own, Tensor) else names_card(own)
        arguments, options = tree_map(lambda v: HOST if names_card(v) else v, (arguments, options))
        result = tensor if name == "cuda" else getattr(tensor, name)(*arguments, **options)
        result = result.clone() if goes != was else result
        return marked(result) if goes else result


@contextmanager
def stand_in_gpu():
    """Inside, the product finds a GPU."""
    autocast = torch.autocast
    with (
        patch("gaitprivacy.core.hardware.gpu_problem", lambda: ""),
        patch("torch.cuda.is_bf16_supported", lambda **_: True),
        # The CPU's casts are much like the card's, and so show where types are mixed.
        patch("torch.autocast", lambda _, *rest, **more: autocast("cpu", *rest, **more)),
        StandIn() as card,
    ):
        yield card
