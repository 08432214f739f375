import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from rosbags.typesys.store import Typestore

from gaitprivacy.core.clips import ORIGINAL, Clip
from gaitprivacy.core.domains import Domain
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.source import Camera, Source, is_bag
from gaitprivacy.data.foreign.silhouettes import load_silhouettes
from gaitprivacy.data.video.bags.bag import _open_bag, frame_times
from gaitprivacy.data.video.reader import Video
from gaitprivacy.data.video.writer import write_video
from gaitprivacy.stages.check import problem_with
from gaitprivacy.study.load import load_study
from gaitprivacy.study.plan.files import reading_keys, supplied
from helpers.bags import EPOCH, TOPIC, camera_info, compressed, raw, write_bag

pytestmark = pytest.mark.usefixtures("here")
FRAMES = np.random.default_rng(0).integers(0, 256, (12, 6, 10, 3), np.uint8)
MESSAGES = [raw(frame) for frame in FRAMES]
MS = 10**6
BGR = np.full((8, 12, 3), (40, 120, 200), np.uint8)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def video(path, *frames, **options):
    return Video(Source(str(path), *frames, **options))


def bag(*messages, name="bag", **options):
    return write_bag(Path(name), {TOPIC: messages}, **options)


@pytest.mark.parametrize(
    ("name", "storage", "compression"),
    [
        *(("run", "SQLITE3", mode) for mode in (None, "FILE", "MESSAGE")),
        *(("run", "MCAP", mode) for mode in (None, "FILE", "MESSAGE", "STORAGE")),
        *(("run.bag", None, mode) for mode in (None, "BZ2", "LZ4")),
    ],
)
def test_every_range_has_its_frames_and_their_header_stamps(name, storage, compression):
    stamps = EPOCH + np.cumsum(np.arange(12) + 30) * MS
    bursts = EPOCH + np.arange(12) // 3 * 100 * MS
    options = {"storage": storage, "compression": compression}
    path = bag(*MESSAGES, name=name, recorded=bursts, stamps=stamps, **options)
    assert is_bag(path)
    for first, last in ((0, 11), (4, 4), (5, 9), (11, 11)):
        clip = video(path, first, last)
        assert np.array_equal(list(clip), FRAMES[first : last + 1])
        assert clip.times == pytest.approx((stamps[first : last + 1] - stamps[first]) / 1e9)
    assert np.array_equal(list(video(path, 1).only([0, 3, 9])), FRAMES[[1, 4, 10]])
    assert np.array_equal(
        list(zip(video(path, 0, 5), video(path, 6), strict=True)),
        np.stack([FRAMES[:6], FRAMES[6:]], 1),
    )
    for file in path.glob("run*"):
        assert np.array_equal(list(video(file)), FRAMES)


def test_sqlite_takes_no_part_of_a_name_for_an_address():
    assert len(video(bag(*MESSAGES).rename("run #1?%41"))) == 12


def test_types_that_the_recorder_could_not_describe_do_no_harm():
    file = bag(*MESSAGES, storage="MCAP") / "bag.mcap"
    head, _, tail = file.read_bytes().rpartition(b"ros2msg")
    file.write_bytes(head + b"unknown" + tail)
    assert np.array_equal(list(video(file)), FRAMES)


def split(ending, folder=Path("split")):
    folder.mkdir()
    for number in range(12):  # so that 10 must come after 9
        part = bag(
            MESSAGES[number], name=f"p_{number}{ending}", recorded=[EPOCH + number * 40 * MS]
        )
        shutil.move(next(part.glob("*.db3"), part), folder)
    return folder


def test_a_split_bag_is_one_recording_and_must_be_whole():
    folder = split("")
    names = [f"split/p_{number}.db3" for number in range(12)]
    facts = {"rosbag2_bagfile_information": {"relative_file_paths": names}}
    (folder / "metadata.yaml").write_text(yaml.safe_dump(facts))
    assert np.array_equal(list(video(folder, 8)), FRAMES[8:])
    assert video(folder).times == pytest.approx(np.arange(12) * 0.04)
    (folder / "p_3.db3").unlink()
    with pytest.raises(AuditError, match=r"lacks p_3\.db3"):
        video(folder)


def test_a_folder_of_ros1_bags_is_one_recording_only_if_they_follow_each_other():
    folder = split(".bag")
    assert not is_bag(folder)  # in an archive, each is a recording of its own
    assert np.array_equal(list(video(folder, 8)), FRAMES[8:])
    bag(MESSAGES[0], name="split/p_12.bag", recorded=[EPOCH + 60_000 * MS])
    with pytest.raises(AuditError, match="not one recording"):
        video(folder)


def test_a_later_job_reads_only_its_own_frames(monkeypatch):
    video(path := bag(*MESSAGES))
    _open_bag.cache_clear()
    read, unpack = [], Typestore.deserialize_cdr
    monkeypatch.setattr(Typestore, "deserialize_cdr", lambda *own: read.append(1) or unpack(*own))
    assert np.array_equal(list(video(path, 8, 9)), FRAMES[8:10])
    assert len(read) == 2


def mosaic(order):
    """The letters name the top left square of four, row by row."""
    square = [BGR[0, 0, "bgr".index(letter)] for letter in order]
    return np.tile(np.reshape(square, (2, 2)), (4, 6))


def deep(image, order):
    return (image.astype(np.uint16) << 8 | 0x80).astype(f"{order}u2")


def png(image):
    return cv2.imencode(".png", image)[1]


Y, U, V = 132, 81, 168  # BGR's colour in BT.601
COLOURED = {
    "rgb8": raw(BGR[..., ::-1], "rgb8", padding=5),
    "rgba8": raw(np.dstack([BGR[..., ::-1], BGR[..., 0]]), "rgba8"),
    "8UC4": raw(np.dstack([BGR, BGR[..., 0]]), "8UC4"),
    "a wrong step": raw(BGR, step=12),
    "rgb16": raw(deep(BGR[..., ::-1], ">"), "rgb16", padding=3),
    "bgr16": raw(deep(BGR, "<"), "bgr16"),
    **{own: raw(mosaic(own), f"bayer_{own}8") for own in ("rggb", "bggr", "gbrg", "grbg")},
    "bayer16": raw(deep(mosaic("grbg"), ">"), "bayer_grbg16"),
    "uyvy": raw(np.tile(np.uint8([[U, Y], [V, Y]]), (8, 6, 1)), "yuv422", padding=4),
    "yuyv": raw(np.tile(np.uint8([[Y, U], [Y, V]]), (8, 6, 1)), "yuv422_yuy2"),
    "nv21": raw(np.uint8([[Y] * 12] * 8 + [[V, U] * 6] * 4), "nv21", height=8),
    "jpeg": compressed(cv2.imencode(".jpg", BGR)[1], "rgb8; jpeg compressed bgr8"),
    "png": compressed(png(BGR), "png"),
    "swapped": compressed(png(BGR[..., ::-1]), "rgb8; png compressed rgb8"),
    "mosaic": compressed(png(mosaic("gbrg")), "bayer_gbrg8; png compressed "),
}


@pytest.mark.parametrize("encoding", COLOURED)
def test_encodings_give_the_colour_that_was_filmed(encoding):
    (image,) = video(bag(COLOURED[encoding], name="x.bag"))
    assert image.shape == BGR.shape
    assert abs(image.astype(int) - BGR).max() <= 2


def test_counts_and_depths_are_stretched():
    counts = np.repeat([[8000, 8200, 8500]], 8, 1).repeat(8, 0).astype(np.uint16)
    depth = compressed(bytes(12) + png(counts).tobytes(), "16UC1; compressedDepth png")
    kinds = [raw(counts.astype(">u2"), "mono16"), raw(np.float32(counts), "32FC1"), depth]
    for number, message in enumerate(kinds):
        (image,) = video(bag(message, name=f"{number}.bag"))
        assert image[4, 4::8].tolist() == [[0] * 3, [102] * 3, [255] * 3]


JPEG = cv2.imencode(".jpg", cv2.resize(FRAMES[0], (100, 100)))[1]


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (raw(BGR, "yuv444"), "encoding 'yuv444'"),
        (raw(BGR, height=9), "288 bytes"),
        (compressed(b"\0\0\0\1abc", "h264"), "format 'h264'"),
        (compressed(JPEG[: len(JPEG) // 2]), "no whole JPEG"),
        (compressed(b""), "damaged"),
    ],
)
def test_a_bad_frame_is_named(message, cause):
    path = bag(raw(BGR), message) if message[0] == "Image" else bag(compressed(png(BGR)), message)
    with pytest.raises(AuditError, match=f"frame 1 of {TOPIC} .*{cause}"):
        list(video(path))


@pytest.mark.parametrize(
    "options", [{}, {"storage": "MCAP"}, {"compression": "FILE"}, {"name": "bag.bag"}]
)
@pytest.mark.parametrize("share", [0, 0.7])
def test_a_bag_that_is_cut_short_is_refused(options, share):
    path = bag(*[raw(cv2.resize(frame, (60, 60))) for frame in FRAMES], **options)
    file = next(path.glob("bag*"), path)
    os.truncate(file, int(share * file.stat().st_size))
    with pytest.raises(AuditError, match=f"{file} cannot be read as a ROS bag"):
        video(path)


def test_messages_that_are_still_in_sqlites_log_are_not_passed_over():
    (bag(*MESSAGES) / "bag.db3-wal").write_text("messages")
    with pytest.raises(AuditError, match="was not closed"):
        video("bag")


EVEN = np.arange(8) * 40
LATE = EVEN + np.array([0, 9, 3, 20, 0, 9, 3, 0])


@pytest.mark.parametrize(
    ("recorded", "stamps", "times"),
    [
        (LATE, EVEN + 5, EVEN),
        (LATE, EVEN, EVEN),  # a simulation's clock starts at 0
        (LATE, EVEN * 0, LATE),
        (LATE, [1000] * 3 + [2000] * 5, LATE),  # whole seconds
        (LATE, [5, 45, 0, 125, 125, 205, 245, 285], EVEN),
        (LATE, [5, 45, 125, 85, 165, 205, 245, 285], EVEN),
        (LATE, EVEN + np.repeat([9000, 5], 4), EVEN),
        (LATE, EVEN + np.repeat([5, 9000], 4), EVEN),  # the camera's clock was set
        (*[EVEN + np.repeat([5, 10**12], 4)] * 2, EVEN),  # and the recorder's
        (*[EVEN + np.repeat([0, 60_000], 4)] * 3,),  # a pause
    ],
)
def test_odd_stamps_give_rising_times(recorded, stamps, times):
    found = frame_times(EPOCH + np.array(recorded) * MS, np.array(stamps) * MS)
    assert found == pytest.approx(np.array(times) / 1000)


def test_frames_without_any_time_are_refused():
    with pytest.raises(AuditError, match="have one time"):
        video(bag(*MESSAGES, recorded=[EPOCH] * 12))


def test_several_topics_ask_which_and_the_study_answers():
    path = write_bag(Path("bag"), {"/left": MESSAGES[:5], "/right": MESSAGES[5:]})
    with pytest.raises(AuditError, match=r"(?s)/left \(5 frames\).*/right \(7 frames\).*--topic"):
        video(path)
    with pytest.raises(AuditError, match="no image topic /up"):
        video(path, topic="/up")
    Path("walks.csv").write_text("subject,scene,sequence,path,topic\na,s,1,bag,\nb,s,1,bag,right")
    settings = {"recordings": "walks.csv", "anonymizers": {"blur": {"method": "blur"}}}
    clips, domain = load_study([], settings | {"topic": "/left"}).clips, Domain(ORIGINAL)
    assert [len(Video(domain.source(clip))) for clip in clips] == [5, 7]
    assert [problem_with("video", domain, domain, clip) for clip in clips] == ["", ""]

    def keys():
        return set(reading_keys(domain, clips, supplied(domain, clips, {})).values())

    before = keys()
    shutil.rmtree(path)
    write_bag(path, {"/left": MESSAGES[5:], "/right": MESSAGES[:5]})
    assert len(before | keys()) == 4
    assert np.array_equal(list(video(path, topic="/left")), FRAMES[5:])


SIZE, FOCAL, SPOT = (160, 120), 100, (140, 100)
RADIUS = np.hypot(60, 40) / FOCAL


def spotted(stretch):
    """A spot that the lens has moved from SPOT, to `stretch` times its distance from the middle."""
    rows, columns = np.mgrid[:120, :160]
    far = np.hypot(columns - 80 - 60 * stretch, rows - 60 - 40 * stretch)
    return np.uint8(255 * np.exp(-(far**2) / 8))


def spot(clip):
    return cv2.minMaxLoc(next(iter(clip))[..., 0])[3]


BARREL = camera_info(SIZE, FOCAL, [-0.3, 0, 0, 0, 0])
BENT, BENT_SPOT = spotted(1 - 0.3 * RADIUS**2), (131, 94)


@pytest.mark.parametrize("name", ["bag", "bag.bag"])
def test_camera_info_straightens_its_own_raw_pictures(name):
    picture = [raw(BENT, "mono8")]
    topics = {
        "/a/image_raw/compressed": [compressed(png(BENT), "png")],
        "/a/image_rect_color": picture,
        "/a/camera_info": [BARREL],
        "/without/image_raw": picture,
        "/uncalibrated/image_raw": picture,
        "/uncalibrated/camera_info": [camera_info((0, 0), 0, [], "")],
        "/fish/image_raw": [raw(spotted(np.arctan(RADIUS) / RADIUS), "mono8")],
        "/fish/camera_info": [camera_info(SIZE, FOCAL, [0, 0, 0, 0], "equidistant")],
        "/cropped/image_raw": [raw(BENT[10:, 30:], "mono8")],
        "/cropped/camera_info": [
            camera_info(SIZE, FOCAL, [-0.3, 0, 0, 0], region=(30, 10, 110, 130))
        ],
        "/odd/image_raw": picture,
        "/odd/camera_info": [camera_info(SIZE, FOCAL, [0.5, 0.2], "double_sphere")],
    }
    path = write_bag(Path(name), topics)
    for topic in ("/a/image_raw/compressed", "/fish/image_raw"):
        assert spot(video(path, topic=topic)) == SPOT
        assert spot(video(path, topic=topic, undistort=False)) != SPOT
    for topic in ("/a/image_rect_color", "/without/image_raw", "/uncalibrated/image_raw"):
        assert spot(video(path, topic=topic)) == BENT_SPOT
    assert spot(video(path, topic="/cropped/image_raw")) == (110, 90)
    with pytest.raises(AuditError, match=r"double_sphere.*Give `camera`"):
        video(path, topic="/odd/image_raw")
    own = Camera(width=160, height=120, fx=100, fy=100, cx=80, cy=60, distortion=(-0.3, 0, 0, 0))
    assert spot(video(path, topic="/odd/image_raw", camera=own)) == SPOT


def test_a_copy_that_was_made_elsewhere_gets_its_originals_lens():
    write_bag(Path("bag"), {TOPIC: [raw(BENT, "mono8")], "/camera/camera_info": [BARREL]})
    write_video(Path("copy.mp4"), [np.dstack([BENT] * 3)], np.zeros(1))
    clip = Clip("a", "s", "1", "bag")
    for undistort, place in ((True, SPOT), (False, BENT_SPOT)):
        copy = Video(Domain("vendor", pattern="copy.mp4", undistort=undistort).source(clip))
        assert spot(copy) == pytest.approx(place, abs=1)


def test_a_topic_of_masks_gives_silhouettes():
    mask = np.zeros((60, 80), np.uint16)
    mask[10:50, 30:40] = 1
    clip = load_silhouettes(Source(str(bag(*[raw(mask, "mono16")] * 6)), 1))
    assert clip.box.tolist() == [[15, 10, 55, 50]] * 5  # the square around them


def test_only_gives_the_chosen_frames_of_a_video_too():
    write_video(Path("x.mp4"), FRAMES, np.arange(12) / 25)
    clip = video("x.mp4", 2)
    assert np.array_equal(list(clip.only([1, 2, 8])), np.array(list(clip))[[1, 2, 8]])
    assert not list(clip.only([]))
