"""Finds people in a stream of frames, with their poses or their masks."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torchvision.ops import batched_nms

from gaitprivacy import layout
from gaitprivacy.errors import AuditError
from gaitprivacy.files import sha256
from gaitprivacy.formats.masks import Mask
from gaitprivacy.hardware import Hardware
from gaitprivacy.limits import MAX_PEOPLE
from gaitprivacy.prefetch import ahead
from gaitprivacy.yolo.engines import Engine, OpenVinoEngine, TorchEngine
from gaitprivacy.yolo.letterbox import STRIDE, Letterbox
from gaitprivacy.yolo.network import PatchBranch, Trunk, load_network, patches
from gaitprivacy.yolo.settings import Yolo
from gaitprivacy.yolo.windows import MIN_INPUT, Window, choose_window

BATCH = 16
NMS_OVERLAP = 0.7  # ultralytics' default


@dataclass(frozen=True)
class _Found:
    """The K people in one batch of frames, in frame order and then by falling score."""

    first_frame: int
    image: np.ndarray  # [K] position in the batch
    box: np.ndarray  # [K, 4] frame pixels
    score: np.ndarray  # [K]
    cell: np.ndarray  # [K, 3] x, y and stride of the cell that found the person
    values: Tensor  # [K, 51] keypoint offsets or [K, 32] mask coefficients
    prototypes: Tensor  # [B, H/4, W/4, 32]; meaningful for masks only
    letterbox: Letterbox
    window: Window


class _Detector:
    head: str

    def __init__(
        self, settings: Yolo, hardware: Hardware, cache: Path = Path(layout.ENGINES)
    ) -> None:
        self.settings = settings
        model = load_network(settings.file, self.head)
        head, device = model.model[-1], hardware.torch_device()
        self.strides = head.stride.tolist()
        self.boxes = [PatchBranch(branch).to(device) for branch in head.cv2]
        self.values = [PatchBranch(branch).to(device) for branch in head.cv4]
        weights, exact = sha256(settings.file)[:16], settings.precision == "float32"
        trunk = Trunk(model).eval()
        self.engine: Engine = (
            OpenVinoEngine(trunk, exact, hardware.threads, cache / weights)
            if device.type == "cpu"
            else TorchEngine(trunk, device, exact)
        )
        self.threads, self.windowed = hardware.threads, settings.window and device.type == "cpu"
        self.name = f"{settings.file.name} (sha256 {weights}), {self.engine.name}"
        # The engine owns the cores; idle PyTorch and OpenCV threads would spin on them.
        torch.set_num_threads(1)
        cv2.setNumThreads(1)

    def _find(self, images: Iterable[np.ndarray], preferred: Sequence[Window]) -> Iterator[_Found]:
        batches = self._fitted(images)
        for number, (batch, letterbox) in enumerate(
            ahead(batches) if self.threads > 1 else batches
        ):
            blank, window = letterbox.is_blank(batch), Window(0, 0, *batch.shape[2:0:-1])
            if self.windowed and max(window) >= MIN_INPUT and len(batch) > 2:
                first = self._find_in_batch(batch[:1], blank[:1], letterbox, 0, window)
                people = first.box * np.tile(letterbox.gain, 2) + np.tile(letterbox.corner, 2)
                window = choose_window(batch, people, (*preferred[number : number + 1], None)[0])
            if window.right == 0:  # one cell of it, so that there is a result of the usual kind
                batch, blank = batch[:1, :STRIDE, :STRIDE], np.ones(1, bool)
            else:
                batch = batch[:, window.top : window.bottom, window.left : window.right]
            part = letterbox.within(window.left, window.top)
            yield self._find_in_batch(batch, blank, part, number * BATCH, window)

    def _fitted(self, images: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, Letterbox]]:
        stream = iter(images)
        while batch := list(islice(stream, BATCH)):
            letterbox = Letterbox(batch[0].shape[1], batch[0].shape[0], self.settings.imgsz)
            yield letterbox.fit(batch), letterbox

    @torch.no_grad()
    def _find_in_batch(
        self,
        batch: np.ndarray,
        blank: np.ndarray,
        letterbox: Letterbox,
        first_frame: int,
        window: Window,
    ) -> _Found:
        logits, *maps = self.engine(batch)
        # NaN passes no threshold, so it would look like a picture with nobody in it.
        if not logits.isfinite().all():
            raise AuditError(f"{self.name} gave non-finite scores. Try `precision: float32`.")
        # Models may see a person at the edge of the padding even when a frame is blank.
        logits[torch.from_numpy(blank)] = -torch.inf
        levels = logits.split([m.shape[1] * m.shape[2] for m in maps[: len(self.strides)]], 1)
        found = [self._candidates(i, level, maps[i]) for i, level in enumerate(levels)]
        image, box, score, cell, values = (torch.cat(part) for part in zip(*found, strict=True))
        # In double precision, since batched_nms shifts each image's boxes far from the others'.
        kept = batched_nms(box.double(), score.double(), image, NMS_OVERLAP)
        kept = kept[image[kept].argsort(stable=True)]
        if len(kept) and (most := int(image[kept].bincount().max())) > MAX_PEOPLE:
            raise AuditError(
                f"A frame shows {most} people, and the limit is {MAX_PEOPLE}. Crop the video, or "
                "raise `min_score`."
            )
        corners = letterbox.to_frame(box[kept].cpu().numpy().reshape(-1, 2, 2))
        seen = (corners[:, 1] > corners[:, 0]).all(1)  # others lie wholly in the padding
        kept = kept[torch.from_numpy(seen)]
        return _Found(
            first_frame=first_frame,
            image=image[kept].cpu().numpy(),
            box=corners[seen].reshape(-1, 4),
            score=score[kept].cpu().numpy(),
            cell=cell[kept].cpu().numpy(),
            values=values[kept],
            prototypes=maps[-1],
            letterbox=letterbox,
            window=window,
        )

    def _candidates(self, level: int, logits: Tensor, features: Tensor) -> tuple[Tensor, ...]:
        """Image, box, score, cell and values of each cell of a level that scores high enough."""
        scores = logits.float().sigmoid().view(features.shape[:3])
        image, y, x = (scores > self.settings.min_score).nonzero(as_tuple=True)
        cells = patches(features, image, y, x)
        # Each side of the box is a distribution over distances from the cell, in cells.
        sides = self.boxes[level](*cells).unflatten(1, (4, -1)).softmax(2)
        reach = sides @ torch.arange(sides.shape[2], dtype=sides.dtype, device=sides.device)
        cell = torch.stack([x, y, torch.full_like(x, self.strides[level])], 1).float()
        centre = cell[:, :2] + 0.5
        box = torch.cat([centre - reach[:, :2], centre + reach[:, 2:]], 1) * self.strides[level]
        return image, box, scores[image, y, x], cell, self.values[level](*cells)


@dataclass(frozen=True)
class Detections:
    frame: np.ndarray  # [N]
    box: np.ndarray  # [N, 4]
    score: np.ndarray  # [N]
    joints: np.ndarray  # [N, 17, 3] x, y, confidence
    windows: list[Window]  # that were searched, one for each batch


class PoseDetector(_Detector):
    head = "Pose"

    def __call__(self, images: Iterable[np.ndarray], windows: Sequence[Window] = ()) -> Detections:
        """Everyone in one or more BGR frames of equal size.

        The original's `windows` are kept where they suffice: another would move the keypoints.
        """
        parts, searched = [], []
        for found in self._find(images, windows):
            searched.append(found.window)
            values = found.values.unflatten(1, (-1, 3)).cpu()
            cell = found.cell[:, None]
            points = (values[..., :2].numpy() * 2 + cell[..., :2]) * cell[..., 2:]
            joints = np.dstack([found.letterbox.to_frame(points), values[..., 2].sigmoid().numpy()])
            parts.append((found.first_frame + found.image, found.box, found.score, joints))
        frame, box, score, joints = map(np.concatenate, zip(*parts, strict=True))
        return Detections(frame, box, score, joints, searched)


class MaskDetector(_Detector):
    head = "Segment"

    def __call__(self, images: Iterable[np.ndarray]) -> list[Mask]:
        """Everyone in BGR frames of equal size, whatever other class scores higher there."""
        return [
            self._mask(found, i) for found in self._find(images, ()) for i in range(len(found.box))
        ]

    def _mask(self, found: _Found, index: int) -> Mask:
        image, box, letterbox = int(found.image[index]), found.box[index], found.letterbox
        logits = (found.prototypes[image].float() @ found.values[index]).cpu().numpy()
        left, top = math.floor(box[0]), math.floor(box[1])
        size = math.ceil(box[2]) - left, math.ceil(box[3]) - top
        # Sample the logits at the centres of the box's own pixels; nothing else is enlarged.
        shrink = logits.shape[1] / (found.window.right - found.window.left)
        step = letterbox.gain * shrink
        origin = (np.array([left, top]) + 0.5) * step + letterbox.corner * shrink - 0.5
        enlarged = cv2.warpAffine(
            logits,
            np.column_stack([np.diag(step), origin]),
            size,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        score = float(found.score[index])
        return Mask.pack(found.first_frame + image, left, top, score, enlarged > 0)
