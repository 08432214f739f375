"""What a user should know about a valid study before its first job starts."""

from collections import Counter
from collections.abc import Iterator

from gaitprivacy.core.attacks import KINDS
from gaitprivacy.study.attributes import MIN_IN_CLASS
from gaitprivacy.study.blocks import has_shortcut, occasions, size_doubts
from gaitprivacy.study.load import CheckedStudy
from gaitprivacy.study.model import Folds
from gaitprivacy.study.splits import POOLED


def notices(study: CheckedStudy) -> Iterator[str]:
    never = "can end as identifiable or inconclusive, but never as not-identified."
    if empty := study.empty_folders:
        total = len(empty) + len(study.clips)
        yield f"Skipped {len(empty)} of {total} view folders for being empty, such as {empty[0]}."
    if study.splits and not study.settings.originals:
        yield f"Without original recordings, this study {never}"
    elif study.splits and set(study.settings.attacks) != set(KINDS):
        yield f"Without all four attacks, this study {never}"
    for name, method in study.settings.anonymizers.items():
        yield from (f"Anonymizer {name}: {notice}" for notice in method.notices())
    for name, attribute in study.attributes.items():
        if attribute.left_out:
            yield (
                f"Attribute {name}: {attribute.left_out} people are left out, who have no value or "
                f"a class of fewer than {MIN_IN_CLASS} people."
            )
    for split, folds in study.splits.items():
        if isinstance(own := study.settings.splits[split], Folds) and own.gallery is None:
            tested = {person for fold in folds for person in fold.tests[POOLED].people}
            if rest := {clip.subject for clip in folds[0].train} - tested:
                yield (
                    f"In split {split}, {len(rest)} of {len(rest | tested)} people are only "
                    "trained on, since they were not recorded a second time."
                )
        for name in folds[0].tests:
            tests = [fold.tests[name] for fold in folds]
            probes = [clip for test in tests for clip in test.probes]
            blocks = set(zip((clip.subject for clip in probes), occasions(probes), strict=True))
            sizes = list(Counter(subject for subject, _ in blocks).values())
            if len(blocks) < len({(clip.subject, clip.scene) for clip in probes}):
                yield (
                    f"In test {split}/{name}, some of a person's probe scenes count as one: they "
                    "are cut from one video, or have one sequence from different cameras."
                )
            if doubts := " ".join(" ".join(doubt) for doubt in size_doubts(sizes)):
                yield f"Test {split}/{name} is too small ever to be cleared: it {never} {doubts}"
            if any(has_shortcut(test.gallery, test.probes) for test in tests):
                yield (
                    f"Test {split}/{name} has a shortcut: its gallery and probes are cut from the "
                    "same video or walk, so its accuracy may overstate what gait gives away."
                )
