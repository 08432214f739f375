"""How long the work will take, and how much disk."""

from gaitprivacy.stages.archive.steps import Step
from gaitprivacy.stages.archive.store import Order

# Of a frame, against detecting it.
COSTS = {"detect": 1.0, "cover": 0.2, "draw": 0.1, "check": 1.3}


def cost(order: Order, step: Step) -> float:
    return COSTS.get(step.stage, 0.001) * step.frames
