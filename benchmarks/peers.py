"""Anonymizing and poses beside other tools at 720p, as whole commands with their start-up."""

from pathlib import Path

from benchmarks.anonymize import anonymize
from benchmarks.inputs import HEIGHT, WIDTH, Missing
from benchmarks.poses import IMGSZ, exported
from benchmarks.timing import cells, measured, print_table
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.source import Source
from gaitprivacy.data.video.reader import Video
from gaitprivacy.study.settings.detectors import MaskModel, PoseModel
from gaitprivacy.vision.detectors import load_finder
from helpers.builders import save_study

BUSY_FRAMES, POSE_FRAMES = 60, 96
LOOP_FRAMES = 60  # of the quiet video; each of its other frames takes the loop as long
LOOP = "ultralytics' `predict` loop"
HEADER = "Work", "Seconds", "Peak MB", "Peer", "Its seconds", "Its peak MB", "Times as fast"


def run(inputs, folder):
    if not (inputs.busy or inputs.quiet or inputs.sources):
        raise Missing("give --busy, --quiet or a --video.")
    save_study(inputs.detectors(), folder / "study.yaml")

    def loop(video, *frames):
        weights = inputs.weights("pose")
        return measured(
            folder, Path(__file__).with_name("loop.py"), weights, video, "loop.mp4", *frames
        )

    def beside(work, video, method, checks, peers):
        for check in checks if peers else ():
            ours = anonymize(folder, video, method, check)
            for name, peer in peers.items():
                yield row(f"{work}, `{method} {check}`", ours, name, peer)

    # Models are converted once for a user, so that is not timed.
    for model in (
        PoseModel(weights=inputs.weights("pose")),
        MaskModel(weights=inputs.weights("seg")),
    ):
        load_finder(model, Hardware(), folder / "cache/gaitprivacy")

    rows, both = [], ("--no-check", "--check")
    if inputs.busy:
        video, work = inputs.at_720p(inputs.busy, BUSY_FRAMES), f"{BUSY_FRAMES} busy frames"
        looped = {LOOP: loop(video)}
        rows += beside(work, video, "blur", both, looped)
        rows += beside(work, video, "retarget", both[:1], looped)
        rows += beside(work, video, "face-blur", both[:1], defaced(inputs.deface, folder, video))
    if inputs.quiet:
        video = str(inputs.quiet)
        frames, part = len(Video(Source(video))), loop(video, str(LOOP_FRAMES))
        seconds = part.seconds + max(frames - LOOP_FRAMES, 0) * float(part.output.split()[-1])
        looped = {f"{LOOP}, scaled from {LOOP_FRAMES} frames": part._replace(seconds=seconds)}
        rows += beside(f"{frames} mostly empty frames", video, "blur", both, looped)
    print_table(HEADER, [*rows, *posed(inputs, folder)])


def row(work, ours, name, peer):
    return [work, *cells(ours), name, *cells(peer), f"{peer.seconds / ours.seconds:.1f}"]


def posed(inputs, folder):
    if not inputs.sources:
        return
    weights, videos = inputs.weights("pose"), inputs.videos(POSE_FRAMES)
    script = Path(__file__).with_name("pose_command.py")
    export, shape = exported(weights, IMGSZ, videos[0], folder)
    for video in videos:
        ours = measured(folder, script, "ours", weights, video)
        peer = measured(folder, script, "export", export, video, *map(str, shape))
        work = f"Poses of {POSE_FRAMES} frames of {Path(video).stem}, {ours.output} found"
        yield row(
            work, ours, f"ultralytics' OpenVINO export, {peer.output.split()[-1]} found", peer
        )


def defaced(program, folder, video):
    if not program:
        print("`face-blur` is skipped: give --deface.\n")
        return {}
    line = video, "--output", "defaced.mp4"
    return {
        "deface": measured(folder, *line, program=program),
        "deface at half size": measured(
            folder, *line, "--scale", f"{WIDTH // 2}x{HEIGHT // 2}", program=program
        ),
    }
