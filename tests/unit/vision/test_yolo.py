"""The product's inference against ultralytics' own, with real weights on real video."""

import resource
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.installation import PACKAGE
from gaitprivacy.core.source import Source
from gaitprivacy.data.video.reader import Video, VideoInfo
from gaitprivacy.simulate.walk import simulate_walk
from gaitprivacy.study.settings.cohort import Cohort
from gaitprivacy.study.settings.detectors import MaskModel, PoseModel
from gaitprivacy.study.weights.download import address
from gaitprivacy.vision.detectors import load_finder
from gaitprivacy.vision.yolo.network import load_network, parts_of
from gaitprivacy.vision.yolo.offline import ultralytics
from gaitprivacy.vision.yolo.torch_engine import TorchEngine

pytestmark = pytest.mark.usefixtures("here")


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    """Each model is converted once for all the tests that are not about converting."""
    return tmp_path_factory.getbasetemp() / "engines"


@pytest.fixture(scope="module")
def frames(shared):
    """In colour, so that the channel order matters, and of a shape that needs padding."""
    return list(Video(Source(str(shared / "data/colour/worker-zone.mp4"))))[::3]


@pytest.fixture
def detector(engines):
    def load(kind, weights, imgsz=320, **settings):
        return load_finder(
            kind(weights=str(weights), imgsz=imgsz, **settings), Hardware(2), engines
        )

    return load


def info(frames):
    return VideoInfo(*frames[0].shape[1::-1], np.arange(len(frames)) / 25)


def predict(weights, frames, **options):
    model = ultralytics.YOLO(weights)
    return [model.predict(frame, imgsz=320, verbose=False, **options)[0].cpu() for frame in frames]


def test_poses_are_those_of_ultralytics(shared, frames, detector):
    weights = shared / "weights/yolo11n-pose.pt"
    theirs = predict(weights, frames)
    boxes = torch.cat([result.boxes.data for result in theirs]).numpy()
    joints = torch.cat([result.keypoints.data for result in theirs]).numpy()
    assert len(boxes) >= 10

    exact = detector(PoseModel, weights, precision="float32", window=False)
    for engine in (
        exact.search.engine,
        TorchEngine(parts_of(load_network(weights, "Pose")), Hardware().torch_device(), True),
    ):
        exact.search.engine = engine
        ours = exact(frames, info(frames))
        np.testing.assert_allclose(np.column_stack([ours.box, ours.score]), boxes[:, :5], atol=0.01)
        np.testing.assert_allclose(ours.joints, joints, atol=0.01)

    quick = detector(PoseModel, weights)(frames, info(frames))
    errors = [
        np.linalg.norm(quick.joints[quick.frame == frame, :, :2] - points[:, :2], axis=2)
        .mean(1)
        .min()
        / (box[3] - box[1])
        for frame, box, points in zip(ours.frame, boxes, joints, strict=True)
        if box[4] > 0.4
    ]
    assert np.mean(errors) < 0.01


def test_masks_are_those_of_ultralytics(shared, frames, detector):
    weights = shared / "weights/yolo11n-seg.pt"
    ours = np.zeros((len(frames), *frames[0].shape[:2]), bool)
    for mask in detector(MaskModel, weights)(frames):
        left, top, right, bottom = mask.box
        ours[mask.frame, top:bottom, left:right] |= mask.pixels().astype(bool)
    theirs = np.zeros_like(ours)
    for frame, result in enumerate(predict(weights, frames, classes=[0], retina_masks=True)):
        if result.masks is not None:
            theirs[frame] = result.masks.data.any(0)
    assert (ours & theirs).sum() / (ours | theirs).sum() > 0.85


def test_weights_of_the_wrong_kind_are_refused(shared, detector):
    with pytest.raises(AuditError, match="Segment head"):
        detector(PoseModel, shared / "weights/yolo11n-seg.pt")


def test_results_do_not_depend_on_the_thread_count_or_the_cache(tmp_path):
    images = [image for image, _ in simulate_walk(Cohort(frames=20), 0, "nm-01", 90).frames()]
    settings = PoseModel(weights="example", imgsz=320)
    one, two = (
        load_finder(settings, Hardware(n, "cpu"), tmp_path)(images, info(images)) for n in (1, 2)
    )
    assert len(set(one.frame)) == 20
    np.testing.assert_array_equal(one.joints, two.joints)

    script = """
import sys, numpy, pathlib
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.study.settings.detectors import PoseModel
from gaitprivacy.vision.detectors import load_finder
find = load_finder(PoseModel(weights="example"), Hardware(1, "cpu"), pathlib.Path(sys.argv[1]))
find([numpy.zeros((48, 64, 3), "u1")], None)
assert "torch" not in sys.modules, "a converted model must start without PyTorch"
"""
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)


def test_inference_opens_no_socket_and_leaves_the_home_folder_alone(tmp_path):
    script = """
import os, sys
def watch(event, _):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        print(event, flush=True)
        os._exit(1)
sys.addaudithook(watch)
import numpy
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.study.settings.detectors import PoseModel
from gaitprivacy.vision.detectors import load_finder
for weights in ("example", sys.argv[1]):
    find = load_finder(PoseModel(weights=weights, imgsz=64), Hardware())
    find([numpy.zeros((48, 64, 3), "u1")], None)
from ultralytics.utils import AUTOINSTALL, ONLINE
print(AUTOINSTALL, ONLINE, sys.modules["openvino_telemetry"])
"""
    (tmp_path / "home").mkdir()
    # No CI variable: OpenVINO stays quiet when it sees one.
    done = subprocess.run(
        [sys.executable, "-c", script, built("yolo26n-pose")],
        env={"HOME": str(tmp_path / "home"), "PYTHONPATH": str(PACKAGE.parent)},
        capture_output=True,
        text=True,
    )
    assert done.stdout.strip() == "False False None", done.stderr
    assert not list((tmp_path / "home").iterdir())


def test_a_window_keeps_someone_still_whose_score_flickers(shared, detector):
    room = Video(Source(str(shared / "data/colour/one-by-one-person-detection.mp4"), 110, 110))
    still, random = next(iter(room)), np.random.default_rng(0)
    frames = [cv2.add(still, random.integers(0, 8, still.shape, np.uint8)) for _ in range(8)]
    weights = str(shared / "weights/yolo11n-pose.pt")
    scores = detector(PoseModel, weights, 640, window=False)(frames, info(frames)).score
    assert len(scores) == 8
    # The faintest frame comes first, and alone falls short.
    frames = [frames[index] for index in scores.argsort()]
    limit = float(np.sort(np.unique(scores))[:2].mean())
    found = detector(PoseModel, weights, 640, min_score=limit)(frames, info(frames))
    assert found.windows[0].right > 0
    assert len(found.frame)


def test_a_frame_with_an_unsure_person_is_searched_whole(shared, detector):
    room = Video(Source(str(shared / "data/colour/one-by-one-person-detection.mp4"), 110, 113))
    small = [cv2.resize(image, None, fx=0.22, fy=0.22) for image in room]
    frames = [cv2.copyMakeBorder(x, 160, 160, 280, 280, cv2.BORDER_REPLICATE) for x in small]
    weights = str(shared / "weights/yolo11n-pose.pt")
    found = detector(PoseModel, weights, 640)(frames, info(frames))
    assert 0.25 < found.score[0] < 0.7
    assert found.windows == [(0, 0, 640, 384)]


def test_a_window_finds_the_same_people_and_one_who_enters_elsewhere(shared, detector):
    room = Video(Source(str(shared / "data/colour/one-by-one-person-detection.mp4"), 100, 131))
    frames = [cv2.copyMakeBorder(image, 100, 100, 700, 0, cv2.BORDER_CONSTANT) for image in room]
    for image in frames[21:]:
        image[100:-100, 20:320] = image[100:-100, 1030:1330]
    weights = str(shared / "weights/yolo11n-pose.pt")
    whole, quick = (detector(PoseModel, weights, 640, window=w) for w in (False, True))
    theirs, ours = whole(frames, info(frames)), quick(frames, info(frames))
    assert np.bincount(ours.frame).tolist() == [1] * 21 + [2] * 11
    assert ours.windows[0].left > 200
    distances = np.linalg.norm(ours.joints[:16, :, :2] - theirs.joints[:16, :, :2], axis=2)
    assert distances.mean() < 0.01 * np.ptp(theirs.box[0, 1::2])
    wider = [ours.windows[0]._replace(left=ours.windows[0].left - 64)]
    assert quick(frames[:16], info(frames[:16]), wider).windows == wider
    assert quick(frames[16:], info(frames[16:]), wider).windows != wider


def built(name, **changes):
    """A file of random weights, with scores so high that it sees people everywhere."""
    torch.manual_seed(0)
    tasks = ultralytics.nn.tasks
    design = tasks.yaml_model_load(f"{name}.yaml") | {"nc": 1} | changes
    model = (tasks.PoseModel if "pose" in name else tasks.SegmentationModel)(design, verbose=False)
    model.names = {0: "person"}
    head = model.model[-1]
    for branch in (*head.cv3, *getattr(head, "one2one_cv3", ())):
        branch[-1].bias.data.fill_(1)
    for branch in head.cv4 if "seg" in name else ():
        branch[-1].bias.data.normal_(std=3)
    trained = {"task": "pose" if "pose" in name else "segment"}
    torch.save({"model": model, "train_args": trained}, path := Path(f"own-{name}.pt").absolute())
    return str(path)


NOISE = list(np.random.default_rng(0).integers(0, 255, (2, 48, 64, 3), np.uint8))


@pytest.mark.parametrize(
    ("name", "changes"), [("yolo26n-pose", {}), ("yolo11n-pose", {"end2end": True})]
)
def test_other_pose_heads_run_through_predict(name, changes):
    weights = built(name, **changes)
    ours = load_finder(PoseModel(weights=weights, imgsz=64), Hardware())(NOISE, info(NOISE))
    theirs = ultralytics.YOLO(weights).predict(NOISE[1], imgsz=64, verbose=False)[0].cpu().numpy()
    seen = (theirs.boxes.xywh[:, 2:] > 0).all(1)
    assert seen.any()
    np.testing.assert_array_equal(ours.joints[ours.frame == 1], theirs.keypoints.data[seen])
    assert "ultralytics predict" in ours.extractor
    nobody = load_finder(PoseModel(weights=weights, imgsz=64, min_score=0.99), Hardware())
    assert nobody(NOISE, info(NOISE)).joints.shape == (0, 17, 3)


def test_other_mask_heads_run_through_predict():
    weights = built("yolo26n-seg")
    masks = load_finder(MaskModel(weights=weights, imgsz=64), Hardware())(NOISE, None)
    theirs = ultralytics.YOLO(weights).predict(NOISE[1], imgsz=64, retina_masks=True)[0]
    ours = [mask for mask in masks if mask.frame == 1]
    assert ours
    for mask, pixels in zip(ours, theirs.masks.data.cpu().numpy(), strict=True):
        left, top, right, bottom = mask.box
        np.testing.assert_array_equal(mask.pixels(), pixels[top:bottom, left:right])
        assert mask.pixels().sum() == pixels.sum()
    assert not load_finder(MaskModel(weights=weights, imgsz=64, min_score=0.99), Hardware())(NOISE)


def test_yolo26_is_downloaded_from_where_ultralytics_gets_it(monkeypatch):
    downloads, asked = ultralytics.utils.downloads, []
    monkeypatch.setattr(downloads, "safe_download", lambda url, **_: asked.append(url))
    downloads.attempt_download_asset("yolo26s-pose.pt")
    (file,) = PoseModel(weights="yolo26s-pose.pt").downloads()
    assert asked == [address(Path(file).name, None)]


def test_a_cache_that_cannot_be_written_is_named_and_not_trusted():
    def find(cache):
        settings = PoseModel(weights="example", imgsz=64)
        return load_finder(settings, Hardware(1, "cpu"), Path(cache))(NOISE, info(NOISE))

    Path("file").touch()
    with pytest.raises(AuditError, match="XDG_CACHE_HOME"):
        find("file/cache")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(AuditError, match="full disk"):
            find("cache")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "openvino" in find("cache").extractor
