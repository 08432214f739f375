"""The keys of the files that a user supplies."""

from importlib import import_module
from importlib.util import find_spec

from gaitprivacy.core.clips import Clip
from gaitprivacy.core.domains import Domain
from gaitprivacy.core.errors import AuditError, raise_all
from gaitprivacy.core.files import file_identity
from gaitprivacy.core.keys import digest, recording_key, settings_key
from gaitprivacy.core.source import is_bag
from gaitprivacy.study.plan.tasks import CheckTask

MAX_TRIED = 2000  # clips; planning must stay quick


def supplied(domain: Domain, clips: list[Clip], missing: dict[str, str]) -> dict[str, str]:
    """The state of each clip's file, by clip id.

    Files that are not there join `missing`, so that all are reported at once.
    """
    if not domain.is_recorded:
        _require_own_videos(domain, clips)
    states = {}
    for clip in clips:
        path = domain.path(clip)
        try:
            states[clip.id] = recording_key(path)
        except OSError as error:
            where = "`recordings`" if domain.is_recorded else f"anonymizers.{domain.name}"
            states[clip.id] = missing[path] = (
                f"{path} (clip {clip.id}): {error.strerror}. "
                f"Supply it, or correct the path in {where}."
            )
        except AuditError as error:
            states[clip.id] = missing[path] = str(error)
    return states


def reading_keys(domain: Domain, clips: list[Clip], states: dict[str, str]) -> dict[str, str]:
    """By clip id: of its file, and of all that decides what is read from it."""
    reading = settings_key(
        domain.camera, domain.folder_fps, domain.is_cut_by_time, domain.undistort
    )
    return {
        clip.id: digest(
            reading,
            states[clip.id],
            f"{clip.first_frame} {clip.last_frame} {clip.walker}",
            clip.topic,
        )
        for clip in clips
    }


def refuse_missing(task: CheckTask, missing: dict[str, str]) -> None:
    """The run ends here, so damaged files are listed too, if their libraries are installed."""
    problems = list(missing.values())
    if problems and find_spec("av") and len(problems) < 50:
        problem_with = import_module("gaitprivacy.stages.check").problem_with
        problems += [
            problem_with(task.input, domain, task.originals, clip)
            for domain, _ in task.files
            for clip in task.clips[:MAX_TRIED]
            if domain.path(clip) not in missing
        ]
    raise_all(list(dict.fromkeys(filter(None, problems))))


def _require_own_videos(domain: Domain, clips: list[Clip]) -> None:
    """One video standing for several people would make them look alike, and so look safe."""
    owners: dict[str, Clip] = {}
    for clip in clips:
        other = owners.setdefault(file_identity(domain.path(clip)), clip)
        is_cut = domain.is_cut_by_time and other.recording == clip.recording
        holds_both = is_cut and (other.film == clip.film or is_bag(domain.path(clip)))
        if other is not clip and not holds_both:
            raise AuditError(
                f"anonymizers.{domain.name}.path gives one file, {domain.path(clip)}, for both "
                f"{other.id} and {clip.id}. Add {{subject}}, {{scene}} or {{sequence}} to it; or, "
                "for whole recordings, {stem}."
            )
