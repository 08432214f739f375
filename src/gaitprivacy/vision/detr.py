"""Finds people with DETR, which shares no design and no weights with YOLO."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from safetensors import SafetensorError
from transformers import DetrConfig, DetrForObjectDetection

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.study.settings.detectors import Detr
from gaitprivacy.study.weights import backbones
from gaitprivacy.vision.regions import window

MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of RGB, as DETR was trained

# The published weights have timm's names. transformers' own ResNet-50 is the same network.
RESNET_NAMES = {
    rf"backbone\.conv_encoder\.model\.{theirs}\.": f"backbone.model.{ours}."
    for theirs, ours in [
        ("conv1", "embedder.embedder.convolution"),
        ("bn1", "embedder.embedder.normalization"),
        *(
            (rf"layer{stage + 1}\.(\d+)\.{theirs}", rf"encoder.stages.{stage}.layers.\1.{ours}")
            for stage in range(4)
            for theirs, ours in [
                (r"downsample\.0", "shortcut.convolution"),
                (r"downsample\.1", "shortcut.normalization"),
                *((f"conv{i + 1}", f"layer.{i}.convolution") for i in range(3)),
                *((f"bn{i + 1}", f"layer.{i}.normalization") for i in range(3)),
            ]
        ),
    ]
}


class _Network(DetrForObjectDetection):
    _keys_to_ignore_on_load_unexpected = ["num_batches_tracked"]


class BoxFinder:
    """A `MaskFinder` whose masks are whole boxes, since DETR draws no outlines."""

    def __init__(self, settings: Detr, hardware: Hardware, cache: Path) -> None:
        self.settings, self.device = settings, hardware.torch_device()
        folder = backbones.folder(settings.weights)
        advice = "It must be DETR with a ResNet-50. Replace it, or delete it if it was downloaded."
        try:
            stored = DetrConfig.get_config_dict(folder, local_files_only=True)[0]
            resnet = {"model_type": "resnet", "out_features": ["stage4"]}
            loaded: Any = _Network.from_pretrained(
                folder,
                config=DetrConfig.from_dict(stored | {"backbone_config": resnet}),
                key_mapping=RESNET_NAMES,
                dtype=torch.float32,
                local_files_only=True,
                output_loading_info=True,
            )
        except (OSError, RuntimeError, SafetensorError) as error:
            raise AuditError(f"{folder} cannot be loaded: {error}. {advice}") from error
        network, report = loaded
        # transformers would fill in what is missing at random, and drop what is left over.
        if odd := {*report["missing_keys"], *report["unexpected_keys"]}:
            raise AuditError(f"{folder} has other weights, such as {min(odd)}. {advice}")
        if stored.get("dilation") or "person" not in network.config.label2id:
            raise AuditError(f"{folder} is dilated, or has no label `person`. {advice}")
        self.network = network.eval().to(self.device)

    def __call__(self, images: Iterable[np.ndarray], poses: object = None) -> list[Mask]:
        return [mask for frame, image in enumerate(images) for mask in self._find(frame, image)]

    def _find(self, frame: int, image: np.ndarray) -> Iterator[Mask]:
        size = np.array(image.shape[1::-1])
        gain = self.settings.imgsz / size.max()
        fitted = cv2.resize(
            image,
            (gain * size).round().clip(1).astype(int).tolist(),
            interpolation=cv2.INTER_AREA if gain < 1 else cv2.INTER_LINEAR,
        )
        pixels = ((fitted[..., ::-1] / 255 - MEAN) / DEVIATION).astype(np.float32)
        with torch.inference_mode():
            found = self.network(torch.from_numpy(pixels[None]).permute(0, 3, 1, 2).to(self.device))
        scores = found.logits[0].softmax(1)[:, self.network.config.label2id["person"]].tolist()
        boxes = found.pred_boxes[0].cpu().numpy().reshape(-1, 2, 2) * size
        for score, (centre, sides) in zip(scores, boxes, strict=True):
            area = window(np.r_[centre - sides / 2, centre + sides / 2], 0, image.shape)
            if score >= self.settings.min_score and image[area].size:
                whole = np.ones(image[area].shape[:2], bool)
                yield Mask.pack(frame, area[1].start, area[0].start, score, whole)
