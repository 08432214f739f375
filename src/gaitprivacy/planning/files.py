"""The keys of the files that a user supplies."""

from gaitprivacy.cache import digest, recording_key, settings_key
from gaitprivacy.clips import Clip
from gaitprivacy.domains import Domain
from gaitprivacy.errors import AuditError
from gaitprivacy.files import sha256
from gaitprivacy.planning.clip_jobs import PerClip
from gaitprivacy.yolo.settings import Yolo


def supplied(domain: Domain, clips: list[Clip], missing: dict[str, str]) -> PerClip:
    """Adds each file that is not there to `missing`, so that all are reported at once."""
    if not domain.is_recorded:
        _require_own_videos(domain, clips)
    keys = {}
    reading = settings_key(domain.camera, domain.folder_fps, domain.is_cut_by_time)
    for clip in clips:
        path = domain.path(clip)
        try:
            file = recording_key(path)
        except OSError as error:
            where = "`recordings`" if domain.is_recorded else f"anonymizers.{domain.name}"
            file = missing[path] = (
                f"{path} (clip {clip.id}): {error.strerror}. "
                f"Supply it, or correct the path in {where}."
            )
        except AuditError as error:
            file = missing[path] = str(error)
        keys[clip.id] = digest(reading, file, f"{clip.first_frame} {clip.last_frame}")
    return PerClip(keys, {})


def model_key(model: Yolo) -> str:
    weights = model.weights if model.is_official else sha256(model.file)
    return settings_key(model.model_dump(exclude={"weights"}), weights)


def _require_own_videos(domain: Domain, clips: list[Clip]) -> None:
    """One video standing for several people would make them look alike, and so look safe."""
    owners: dict[str, Clip] = {}
    for clip in clips:
        other = owners.setdefault(domain.path(clip), clip)
        if other is not clip and not (domain.is_cut_by_time and other.path == clip.path):
            raise AuditError(
                f"anonymizers.{domain.name}.path gives {domain.path(clip)} for both {other.id} and "
                f"{clip.id}. Add {{subject}}, {{scene}} or {{sequence}} to it; or, for whole "
                "recordings, {stem}."
            )
