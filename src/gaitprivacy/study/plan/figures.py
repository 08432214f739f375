"""The figures that a study's report will draw. Snakemake has to know them before it runs."""

from collections.abc import Iterator

from gaitprivacy.core.clips import DELIVERED, ORIGINAL
from gaitprivacy.study.load import CheckedStudy
from gaitprivacy.study.model import Study


def figure_names(study: CheckedStudy) -> list[str]:
    """Those for which nothing could be measured are drawn too, and say so."""
    settings, names = study.settings, []
    if settings.splits and (settings.anonymizers or not settings.originals):
        names.append("verdicts")
    for split, folds in study.splits.items():
        for name, test in folds[0].tests.items():
            has_views = all(clip.view for clip in test.gallery + test.probes)
            names += [f"tests/{split}/{name}/{own}" for own in _of_a_test(settings, has_views)]
        networks = (name for name, own in settings.recognizers.items() if own.checkpoints() != [0])
        names += [f"loss/{split}/{name}" for name in networks]
    if settings.anonymizers:
        by_modality = {"poses": "displacement", "silhouettes": "differences"}
        names += [by_modality[kind] for kind in settings.modalities]
    return names


def _of_a_test(study: Study, has_views: bool) -> Iterator[str]:
    yield from ("ranks", "pooling", "people")
    if has_views:
        yield "views"
    if study.anonymizers:
        yield "doses"
    is_compared = study.anonymizers and {"informed", "retrained"} & set(study.attacks)
    for recognizer, settings in study.recognizers.items():
        if len(settings.checkpoints()) == 1:
            yield f"{recognizer}-accuracy"
            continue
        for domain in study.anonymizers or [ORIGINAL if study.originals else DELIVERED]:
            yield f"{domain}/{recognizer}-accuracy"
            if is_compared:
                yield f"{domain}/{recognizer}-differences"
    for name, method in study.anonymizers.items():
        if method.imitation() and "naive" in study.attacks:
            yield f"{name}/rank-shifts"
            if any(own.sees == "silhouettes" for own in study.recognizers.values()):
                yield f"{name}/map"
