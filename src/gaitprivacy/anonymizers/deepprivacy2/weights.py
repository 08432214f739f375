"""Loads the networks, with the widths that their weights imply, and readies them for the device."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from gaitprivacy.anonymizers.deepprivacy2.generator import Design, Generator, Layer
from gaitprivacy.anonymizers.deepprivacy2.rcnn import CseRcnn, MaskRcnn, NormedConv, Widths
from gaitprivacy.core.errors import AuditError
from gaitprivacy.data.foreign.pickles import read_plain
from gaitprivacy.nn.layers import has_bfloat16

State = dict[str, Tensor]
CENTRES = "style_net.w_centers"


def load_mask_rcnn(path: Path) -> MaskRcnn:
    def build(state: State) -> MaskRcnn:
        head = len(state["roi_heads.mask_head.mask_fcn1.weight"])
        return MaskRcnn(replace(_widths(state), head=head))

    return _load(path, "Mask R-CNN", _read_detector, build)


def load_cse_rcnn(path: Path) -> CseRcnn:
    def build(state: State) -> CseRcnn:
        head = len(state["roi_heads.densepose_head.body_conv_fcn1.weight"])
        decoder = len(state["roi_heads.decoder.p2.0.weight"])
        mesh = state["roi_heads.embedder.embedder_smpl_27554.features"].shape
        return CseRcnn(replace(_widths(state), head=head, decoder=decoder, mesh=mesh))

    return _load(path, "CSE R-CNN", _read_detector, build)


def load_generator(path: Path, surface: bool) -> Generator:
    def build(state: State) -> Generator:
        levels = sum(bool(re.fullmatch(r"encoder\.\d+\.conv0\.weight", name)) for name in state)
        names = ["from_rgb", *(f"encoder.{level}.conv0" for level in range(levels))]
        widths = tuple(len(state[f"{name}.weight"]) for name in names)
        style, latent = state["style_net.fc0.weight"].shape
        generator = Generator(Design(surface, widths, latent, style))
        if (centres := state.get(CENTRES)) is not None:
            if centres.shape[1:] != (style,) or not len(centres):
                raise ValueError(f"w_centers has shape {list(centres.shape)}, not [n, {style}]")
            generator.style_net.w_centers = centres
        return generator

    return _load(path, "styleganL" if surface else "styleganL_nocse", _read_generator, build)


def tuned[Net: nn.Module](network: Net, device: torch.device, exact: bool) -> Net:
    """The same network, with constants folded, and in bfloat16 where the hardware has it."""
    for layer in list(network.modules()):
        if isinstance(layer, NormedConv | Layer):
            layer.fold()
    dtype = torch.bfloat16 if has_bfloat16(device) and not exact else torch.float32
    network.to(device, dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network.requires_grad_(False)


def _load[Net: nn.Module](
    path: Path, kind: str, read: Callable[[Path], State], build: Callable[[State], Net]
) -> Net:
    """Surplus keys are ignored; missing and misshapen ones are refused."""
    try:
        state = load_file(path) if path.suffix == ".safetensors" else read(path)
        with torch.device("meta"):
            network = build(state)
        wanted = {name: state[name].float() for name in network.state_dict()}
        network.load_state_dict(wanted, assign=True)
    except AuditError:
        raise
    except Exception as error:  # a damaged or foreign file can fail in many ways
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:400]
        raise AuditError(
            f"{path} does not hold a whole {kind} network: {cause}. Put the right file there."
        ) from error
    return network.requires_grad_(False)


def _read_detector(path: Path) -> State:
    model = read_plain(path)["model"]
    return {name: torch.tensor(array) for name, array in model.items() if hasattr(array, "shape")}


def _read_generator(path: Path) -> State:
    file = torch.load(path, "cpu", weights_only=True)
    state = file.get("EMA_generator") or file.get("running_average_generator")
    if state is None:
        raise KeyError("EMA_generator")
    return {CENTRES: file.get("w_centers"), **state}


def _widths(state: State) -> Widths:
    inner, in_group = state["backbone.bottom_up.res2.0.conv2.weight"].shape[:2]
    return Widths(
        stem=len(state["backbone.bottom_up.stem.conv1.weight"]),
        inner=inner,
        groups=inner // in_group,
        outer=len(state["backbone.bottom_up.res2.0.conv3.weight"]),
        pyramid=len(state["backbone.fpn_lateral2.weight"]),
        box=len(state["roi_heads.box_head.fc1.weight"]),
    )
