"""Which probes are independent evidence, and which give the attacker a shortcut."""

from collections import defaultdict

from gaitprivacy.clips import Clip


def independent_scenes(probes: list[Clip]) -> dict[str, str]:
    """Each scene's group. Scenes that are cut from one video are one recording, and count once."""
    by_video = defaultdict(set)
    for clip in probes:
        by_video[clip.subject, clip.path].add(clip.scene)
    group = {clip.scene: clip.scene for clip in probes}
    for scenes in by_video.values():
        if len(joined := {group[scene] for scene in scenes}) > 1:
            group = {
                scene: min(joined) if name in joined else name for scene, name in group.items()
            }
    return group


def has_shortcut(gallery: list[Clip], probes: list[Clip]) -> bool:
    """Whether someone's gallery and probes share a video, and so clothes, light and background."""
    videos = {(clip.subject, clip.path) for clip in gallery}
    return any((clip.subject, clip.path) in videos for clip in probes)
