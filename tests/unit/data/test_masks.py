"""Masks give what white on black gives, however they were saved."""

from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.source import Camera, Source
from gaitprivacy.data.foreign import silhouettes
from gaitprivacy.data.foreign.silhouettes import load_silhouettes
from gaitprivacy.data.silhouettes import align
from helpers.builders import write_frames, write_pickle

pytestmark = pytest.mark.usefixtures("here")


def parts(frame):
    """Labels 1 to 4. Nobody is in the first two frames."""
    image, x, step = np.zeros((240, 320), np.uint8), 60 + 14 * frame, int(22 * np.sin(frame))
    cv2.circle(image, (x, 50), 11, 1, -1)
    cv2.line(image, (x, 70), (x, 125), 2, 24)
    cv2.line(image, (x, 125), (x + step, 195), 3, 13)
    cv2.line(image, (x, 125), (x - step, 195), 4, 13)
    return image * (frame >= 2)


def painted(*colours):
    return np.array(colours, np.uint8)[PARTS]


PARTS = np.array([parts(frame) for frame in range(14)])
ON = (PARTS > 0).astype(np.uint8)
WHITE = 255 * ON
SOFT = np.array([cv2.GaussianBlur(image, (0, 0), 1) for image in WHITE])
NOISE = np.random.default_rng(0).integers(0, 256, (*ON.shape, 3), np.uint8)
BORDER = np.pad(np.full((14, 220, 320), 255, np.uint8), ((0, 0), (10, 10), (0, 0)))
KINDS = {
    "white": WHITE,
    "ones": ON,
    "parts": PARTS,
    "spread parts": painted(0, 60, 120, 180, 255),
    "parts and an ignored one": painted(0, 1, 2, 3, 255),
    "grey": 100 * ON,
    "studio range": 16 + 219 * ON,
    "dark red": painted([0, 0, 0], *[[0, 0, 128]] * 4),
    "coloured parts": painted([0, 0, 0], [128, 0, 0], [0, 85, 0], [0, 255, 255], [0, 0, 170]),
    "viridis": painted([84, 1, 68], *[[37, 231, 253]] * 4),
    "alpha": np.stack([0 * ON] * 3 + [WHITE], -1),
    "cut out": np.concatenate([NOISE, WHITE[..., None]], -1),
    "opaque": np.stack([WHITE] * 3 + [255 + 0 * ON], -1),
    "clear border": np.stack([WHITE] * 3 + [BORDER], -1),
    "16-bit ones": ON.astype(np.uint16),
    "16-bit white": ON * np.uint16(65535),
    "16-bit parts": np.array([0, 1, 300, 1000, 26001], np.uint16)[PARTS],
}


def video(images, codec="ffv1", pixels=None, name="clip.mkv"):
    layout = {(): "gray", (3,): "bgr24", (4,): "bgra"}[images.shape[3:]]
    layout += "16le" if images.dtype == np.uint16 else ""
    with av.open(name, "w") as container:
        stream = container.add_stream(codec, rate=30)
        stream.cctx.height, stream.cctx.width = images.shape[1:3]
        stream.cctx.pix_fmt = pixels or layout.replace("bgr24", "bgr0")
        for image in images:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, layout)))
        container.mux(stream.encode())
    return name


def assert_gives(path, images=WHITE, first=0):
    clip, aligned = load_silhouettes(Source(path, first)), list(map(align, images[max(first, 2) :]))
    assert clip.frame.tolist() == list(range(max(2 - first, 0), 14 - first))
    np.testing.assert_array_equal(clip.pictures, [each.frame for each in aligned])
    np.testing.assert_allclose(clip.box, [each.box for each in aligned], atol=1e-3)


def assert_near_white(path):
    clip, aligned = load_silhouettes(Source(path)), list(map(align, WHITE[2:]))
    assert clip.frame.tolist() == list(range(2, 14))
    assert np.abs(clip.box - [each.box for each in aligned])[:, 1::2].max() <= 4  # of 165
    ours, theirs = clip.pictures > 127, np.array([each.frame for each in aligned]) > 127
    assert (ours & theirs).sum() / (ours | theirs).sum() > 0.85
    assert np.median(clip.pictures[ours]) == 255


@pytest.mark.parametrize("save", [write_frames, write_pickle, video])
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_mask_gives_what_white_on_black_gives(kind, save):
    assert_gives(save(KINDS[kind]))


@pytest.mark.parametrize("palette", [[0, 0, 0, 128, 0, 0], [0, 0, 0, 0, 0, 1], [0] * 6])
def test_a_palette_image(palette):
    Path("clip").mkdir()
    for number, mask in enumerate(ON):
        image = Image.fromarray(mask)
        image.putpalette(palette)
        image.save(f"clip/{number}.png")
    assert_gives("clip")


@pytest.mark.parametrize(
    "images",
    [
        ON > 0,
        ON.astype(np.float16),
        PARTS.astype(np.int64),
        PARTS.astype(np.float32),
        PARTS.astype(int) - 1,
        9.0 * ON - 5,
        np.where(ON, 1, np.nan),
        WHITE[:, None],
        np.moveaxis(KINDS["dark red"], -1, 1),
        list(WHITE),
    ],
)
def test_a_pickle_of_any_type(images):
    assert_gives(write_pickle(images))


@pytest.mark.parametrize("save", [write_frames, write_pickle, video])
def test_a_range_is_cut_from_a_clip_that_is_too_large_to_hold(save, monkeypatch):
    monkeypatch.setattr(silhouettes, "MAX_HELD", 0)
    assert_gives(save(KINDS["alpha"]), first=5)


@pytest.mark.parametrize(
    "images", [SOFT, SOFT * np.uint16(257), np.stack([0 * ON] * 3 + [SOFT], -1)]
)
def test_soft_edges_stay(images):
    assert_gives(write_frames(images), SOFT)


def test_aligned_frames_stay_as_they_are():
    frames = np.array([align(image).frame for image in WHITE[2:]])
    np.testing.assert_array_equal(load_silhouettes(Source(write_pickle(frames))).pictures, frames)


@pytest.mark.parametrize("kind", ["white", "dark red", "spread parts", "coloured parts", "viridis"])
def test_compression_noise_is_not_part_of_the_person(kind):
    assert_near_white(video(KINDS[kind], "libx264", "yuv420p"))
    assert_near_white(write_frames(KINDS[kind], "jpg", cv2.IMWRITE_JPEG_QUALITY, 75))
    assert_near_white(write_pickle(np.array([cv2.imread(f"frames/{n}.jpg") for n in range(14)])))


def test_alpha_in_webm():
    assert_near_white(video(KINDS["alpha"], "libvpx-vp9", "yuva420p", "clip.webm"))


def test_a_frame_of_faint_noise_is_not_taken_for_a_mask_of_ones():
    images = SOFT.copy()
    images[0] = NOISE[0, ..., 0] > 200
    assert_gives(write_frames(images), SOFT)


def test_a_clip_with_nobody_has_no_frames():
    assert not len(load_silhouettes(Source(write_frames(0 * ON))).frame)


def test_a_lens_moves_the_person_and_treats_labels_like_white():
    camera = Camera(
        width=320, height=240, fx=200, fy=200, cx=160, cy=120, distortion=(-0.3, 0, 0, 0)
    )
    plain = load_silhouettes(Source(write_frames(WHITE)))
    white, labels = (
        load_silhouettes(Source(write_frames(m), camera=camera)) for m in (WHITE, PARTS)
    )
    np.testing.assert_array_equal(white.pictures, labels.pictures)
    assert (white.box[:, 1] < plain.box[:, 1]).all()


@pytest.mark.parametrize(
    ("save", "message"),
    [
        (lambda: write_frames(255 - WHITE), "light background"),
        (lambda: write_pickle(1 - ON), "light background"),
        (lambda: write_frames(NOISE // 2), "no plain background"),
        (lambda: write_frames(PARTS, "jpg"), "lossy compression"),
        (lambda: video(PARTS, "libx264", "yuv420p"), "lossy compression"),
        (lambda: write_frames(painted(0, 15, 20, 120, 255), "jpg"), "as faint as its noise"),
        (
            lambda: write_frames(np.maximum(SOFT, np.roll(SOFT, 50, 2) // 16)),
            "as faint as its noise",
        ),
        (lambda: write_frames([WHITE[3], WHITE[4, :99]]), "size changes"),
        (lambda: write_pickle([WHITE[3], WHITE[4, :99]]), "differ in shape"),
        (lambda: write_pickle(np.ones((9, 17, 3))), "not OpenGait's"),
    ],
)
def test_what_is_ambiguous_is_refused_with_the_cause(save, message):
    with pytest.raises(AuditError, match=message):
        load_silhouettes(Source(save()))
