"""The Kinect study of poses, from nothing to the report, as a user runs it."""

import yaml

from benchmarks.example import audit, rows_of
from benchmarks.inputs import Missing
from gaitprivacy.core.installation import PRESETS


def run(inputs, folder):
    if not inputs.kinect.exists():
        raise Missing("give --kinect, or run `gaitprivacy kinect`.")
    clips = rows_of(inputs.kinect)
    study = yaml.safe_load((PRESETS / "kinect.yaml").read_text())
    study["recordings"] = str(inputs.kinect)
    study["attributes"] = [name for name in study["attributes"] if name in clips[0]]
    audit(folder / "preset", f"Kinect, {len(clips):,} clips, three seeds", study)
    del study["anonymizers"]["retarget"]["seeds"]
    audit(folder / "once", f"Kinect, {len(clips):,} clips, one seed", study)
