"""The clips of a simulated cohort. Loaded while planning, so it stays light."""

from gaitprivacy.clips import Clip
from gaitprivacy.simulate.settings import Cohort


def simulated_clips(cohort: Cohort) -> list[Clip]:
    """Subjects are 01, 02, ...; a walk's sequence and view are its heading, as in 018."""
    return [
        Clip(subject, scene, view, f"results/recordings/{subject}/{scene}/{view}.mp4", view=view)
        for subject in (f"{number:02d}" for number in range(1, cohort.people + 1))
        for scene in sorted(cohort.scenes)
        for view in (f"{heading:03d}" for heading in sorted(cohort.headings))
    ]
