"""How long the work will take, and how much disk, from a moment of the recordings themselves."""

import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from tqdm import tqdm

from gaitprivacy.data.video.reader import Video, frame_interval
from gaitprivacy.data.video.writer import write_video
from gaitprivacy.stages.archive.steps import Step, due_steps
from gaitprivacy.stages.archive.store import Item
from gaitprivacy.stages.archive.tools import Tools
from gaitprivacy.vision.detectors import BATCH, sightings
from gaitprivacy.vision.scan import searched

# Of a frame, against detecting it.
COSTS = {"detect": 1.0, "cover": 0.3, "draw": 0.1, "check": 1.3}
SEARCHES = 0.25  # whole harder searches that a second of video is worth
MAX_SIZES, ENCODED = 3, 250  # sizes of picture that are tried, and frames; one is a key frame


class Estimate(NamedTuple):
    frames: int
    seconds: float  # of one core, or of the GPU, of this machine
    release: int  # bytes
    scratch: int  # bytes, beside those, while the longest recording is joined
    leaves_out_method: bool

    def __str__(self) -> str:
        method = ", and the method's own networks" if self.leaves_out_method else ""
        disk = (tqdm.format_sizeof(own, "B") for own in (self.release, self.scratch))
        return (
            f"Frames to go through: {self.frames:,}. That takes roughly "
            f"{tqdm.format_interval(self.seconds)} for one job at a time on this machine{method}."
            "\nThe release grows by about {}, and the work needs {} more.".format(*disk)
        )


def cost(step: Step) -> float:
    """Steps on a whole recording cost next to nothing."""
    return COSTS.get(step.stage, 0.001) * step.frames


def estimate(tools: Tools, items: list[Item]) -> Estimate:
    """The longest recording of each of the commonest sizes stands for the others."""
    order, by_size = tools.order, defaultdict(list)
    for item in items:
        by_size[item.size].append(item)
    groups = sorted(by_size.values(), key=lambda own: -sum(item.frames for item in own))
    seconds, sizes, rates = 0.0, [0.0], (0.0, 0.0)
    for rank, group in enumerate(groups):
        if rank < MAX_SIZES:
            rates = _rates(tools, max(group, key=lambda item: item.frames))
        steps = (step for item in group for step in due_steps(order, item))
        seconds += rates[0] * sum(cost(step) for step in steps)
        sizes += [rates[1] * item.frames for item in group if not item.is_made]
    frames = sum(item.frames for item in items)
    return Estimate(frames, seconds, round(sum(sizes)), round(max(sizes)), order.method.gpu)


def _rates(tools: Tools, item: Item) -> tuple[float, float]:
    """Seconds for a unit of `cost`, and bytes for a frame."""

    def middle(count: int) -> Video:
        first = max((item.frames - count) // 2, 0)
        return tools.video(item, range(first, min(first + count, item.frames)))

    with TemporaryFile() as file:  # it has no name, so even a kill leaves no recording behind
        video, started = middle(ENCODED), time.perf_counter()
        write_video(path := Path(f"/proc/self/fd/{file.fileno()}"), video, video.times)
        seconds, size = (
            (time.perf_counter() - started) / len(video),
            path.stat().st_size / len(video),
        )
    if tools.order.method.needs_people or tools.order.checking:
        video, settings = middle(BATCH), tools.order.settings
        spent = _timed(lambda: list(sightings(video, settings, tools.hardware, tools.finders)))
        seconds += spent / len(video)
        if looker := tools.looker:
            image = next(iter(video))
            seconds += (
                SEARCHES * frame_interval(video.times) * _timed(lambda: searched(looker, image))
            )
    return seconds, size


def _timed(work: Callable[[], object]) -> float:
    work()  # which loads and converts the models
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
