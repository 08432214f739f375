"""What each of the study's scenes changes."""

from dataclasses import dataclass, replace

from gaitprivacy.simulate.body import Manner
from gaitprivacy.simulate.gait import Carrying


@dataclass(frozen=True)
class Scene:
    carrying: Carrying = "nothing"
    jacket: bool = False
    cluttered: bool = False

    def adapt(self, manner: Manner) -> Manner:
        """A heavy load shortens and widens the steps, and the walker leans back against it."""
        if self.carrying != "heavy":
            return manner
        return replace(
            manner,
            stride=0.94 * manner.stride,
            step_width=manner.step_width + 0.015,
            lean=manner.lean - 0.05,
            twist=0.5 * manner.twist,
        )


CONDITIONS = {
    "nm-01": Scene(),
    "nm-02": Scene(),
    "ob-01": Scene(carrying="light"),
    "ob-02": Scene(carrying="heavy"),
    "cl-01": Scene(jacket=True),
    "ch-01": Scene(cluttered=True),
}
