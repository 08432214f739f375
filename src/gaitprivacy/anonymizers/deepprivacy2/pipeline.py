"""The whole `FB_cse` pipeline, for the frames of one clip."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from gaitprivacy.anonymizers.deepprivacy2 import weights
from gaitprivacy.anonymizers.deepprivacy2.detect import Body, View, find_masks, find_surfaces, match
from gaitprivacy.anonymizers.deepprivacy2.generator import Generator
from gaitprivacy.anonymizers.deepprivacy2.paint import Painted, paint
from gaitprivacy.anonymizers.deepprivacy2.rcnn import CseRcnn, MaskRcnn
from gaitprivacy.anonymizers.deepprivacy2.styles import Styles, Tracker
from gaitprivacy.anonymizers.footage import Footage
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.data.video.reader import frame_interval
from gaitprivacy.study.settings.generators import DeepPrivacy2
from gaitprivacy.study.weights import published
from gaitprivacy.vision.cover import GREY, OUTLINE_MARGIN
from gaitprivacy.vision.people import Person


class Networks(NamedTuple):
    mask_rcnn: MaskRcnn
    cse_rcnn: CseRcnn
    generator: Generator
    vertex_table: Tensor


@lru_cache(maxsize=1)
def load_networks(
    files: tuple[Path, Path, Path], own_generator: bool, exact: bool, hardware: Hardware
) -> Networks:
    """`files` are those of Mask R-CNN, the CSE R-CNN and the generator."""
    if not own_generator:
        published.check_generator(files[2])
    device = hardware.torch_device()
    generator = weights.tuned(weights.load_generator(files[2], surface=True), device, exact)
    mask_rcnn = weights.tuned(weights.load_mask_rcnn(files[0]), device, exact)
    cse_rcnn = weights.load_cse_rcnn(files[1])
    table = cse_rcnn.vertex_table().to(device)  # while the weights are float32
    return Networks(mask_rcnn, weights.tuned(cse_rcnn, device, exact), generator, table)


class Pipeline:
    def __init__(self, settings: DeepPrivacy2, networks: Networks, times: np.ndarray) -> None:
        self.settings, self.networks = settings, networks
        tracker = Tracker(frame_interval(times)) if settings.track else None
        self.styles = Styles(
            networks.generator.style_net,
            settings.truncation,
            settings.multi_modal,
            tracker,
            settings.seed,
        )

    @torch.inference_mode()
    def __call__(self, image: np.ndarray, people: list[Person]) -> Painted:
        settings, (mask_rcnn, cse_rcnn, generator, table) = self.settings, self.networks
        view = View.of(image, table.device)
        windows = view.whole()
        if settings.window:
            windows = view.around([one.box for one in people], [one.height for one in people])
        matched, found = [], []
        for window in windows:
            masks = find_masks(mask_rcnn, view, window, settings.min_score)
            if masks or settings.fail_closed:
                surfaces = find_surfaces(cse_rcnn, view, window, settings.min_score)
                matched += match(masks, surfaces)
                found += masks + surfaces
        result, replaced = paint(image, matched, generator, self.styles, table)
        if settings.fail_closed:
            left = left_over(found, replaced)
            result[left], replaced[left] = GREY, True
        return result, replaced


def left_over(found: list[Body], replaced: np.ndarray) -> np.ndarray:
    """What either detector saw and no hole covers, with a margin for those who were passed over."""
    left = np.zeros_like(replaced)
    for mask in (body.mask for body in found):
        if np.count_nonzero(mask & ~replaced) > 0.1 * np.count_nonzero(mask):
            height = max(cv2.boundingRect(mask.view(np.uint8))[2:])
            distance = cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)
            left |= distance <= max(OUTLINE_MARGIN * height, 2)
        left |= mask
    return left & ~replaced


def anonymize(settings: DeepPrivacy2, footage: Footage) -> Iterator[np.ndarray]:
    own, exact = bool(settings.generator), settings.precision == "float32"
    networks = load_networks(settings.files, own, exact, footage.setup.hardware)
    pipeline = Pipeline(settings, networks, footage.video.times)
    styles = pipeline.styles
    if "styles" in footage.carried:
        styles.tracker, styles.random, styles.keys = footage.carried["styles"]
    yield from footage.inpaint(pipeline, settings.fail_closed)
    footage.carried["styles"] = styles.tracker, styles.random, styles.keys
