"""The steps that a recording still needs, and the jobs into which they are packed.

A step is done when its file exists. Short recordings share a job, which loads its models once.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from gaitprivacy.stages.archive.store import Item, Order


class Step(NamedTuple):
    stage: str
    item: Item
    piece: int = 0

    @property
    def frames(self) -> int:
        return len(self.item.pieces[self.piece])

    def is_done(self) -> bool:
        return self.item.file(self.stage, self.piece).exists()


@dataclass
class Job:
    rule: str  # of the workflow
    steps: list[Step]
    needs: list[int] = field(default_factory=list)  # the numbers of earlier jobs

    def has_network(self, order: Order) -> bool:
        stages = {step.stage for step in self.steps}
        detects = any(own.gpu for own in (order.settings.pose, *order.settings.searchers))
        # A scene is searched for people where it is made: in the survey, or for a shot of its own.
        looks = stages & {"detect", "survey", "describe", "check"}
        return (detects and bool(looks)) or (order.method.gpu and "cover" in stages)


def needs(order: Order, step: Step) -> list[tuple[str, int]]:
    """The stages and pieces of the same recording that must be done first."""
    count, piece, method = len(step.item.pieces), step.piece, order.method

    def every(stage: str) -> list[tuple[str, int]]:
        return [(stage, own) for own in range(count)]

    made = [] if step.item.is_made else [("join", 0)]
    match step.stage:
        case "cover" if method.needs_people:
            near = range(max(piece - 1, 0), min(piece + 2, count))
            return [("detect", own) for own in near] + [("cover", piece - 1)] * (piece > 0)
        case "sample":
            return every("cover")
        case "survey":
            return [("sample", 0)]
        case "describe":
            return [("survey", 0)]
        case "draw":
            return [("describe", 0)]
        case "join":
            # The check of a quiet piece asks whether anyone was seen in the others.
            is_asked = order.checking and count > 1
            return every("draw" if method.is_redrawn else "cover") + every("detect") * bool(
                is_asked
            )
        case "check":
            return made
        case "publish":
            return made + (every("check") if order.checking else [])
    return []


STAGES = ("detect", "cover", "sample", "survey", "describe", "draw", "join", "check", "publish")


def due_steps(order: Order, item: Item) -> list[Step]:
    """In an order in which they can run."""
    due, waiting = set(), [("publish", 0)]
    while waiting:
        stage, piece = own = waiting.pop()
        if own not in due and not (step := Step(stage, item, piece)).is_done():
            due.add(own)
            waiting += needs(order, step)
    ranked = sorted(due, key=lambda own: (STAGES.index(own[0]), own[1]))
    return [Step(stage, item, piece) for stage, piece in ranked]


def jobs_for(order: Order, items: list[Item], batch_frames: int) -> list[Job]:
    """Each comes after those that it needs."""
    steps = [due_steps(order, item) for item in items]
    surveyed = STAGES.index("survey")
    before = [[s for s in own if STAGES.index(s.stage) < surveyed] for own in steps]
    after = [[s for s in own if STAGES.index(s.stage) > surveyed] for own in steps]
    survey = [step for own in steps for step in own if step.stage == "survey"]
    if survey:
        jobs = [*_packed(before, batch_frames), Job("survey", survey)]
        jobs += _packed(after, batch_frames)
    else:
        jobs = list(_packed(steps, batch_frames))
    owners = {
        (step.item.name, step.stage, step.piece): number
        for number, job in enumerate(jobs)
        for step in job.steps
    }
    for number, job in enumerate(jobs):
        wanted = ((step.item.name, *own) for step in job.steps for own in needs(order, step))
        job.needs = sorted({owners.get(own, number) for own in wanted} - {number})
    return jobs


def _packed(steps: list[list[Step]], batch_frames: int) -> Iterator[Job]:
    batch, frames = list[Step](), 0
    for own in filter(None, steps):
        if len(own[0].item.pieces) > 1:
            yield from (Job(step.stage, [step]) for step in own)
            continue
        if batch and frames + own[0].frames > batch_frames:
            yield Job("batch", batch)
            batch, frames = [], 0
        batch, frames = batch + own, frames + own[0].frames
    if batch:
        yield Job("batch", batch)
