"""The jobs that train recognizers and evaluate them."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from gaitprivacy import layout
from gaitprivacy.cache import Entry, Job, code_key, digest, settings_key
from gaitprivacy.clips import ORIGINAL, Clip
from gaitprivacy.domains import Frames
from gaitprivacy.planning.clip_jobs import PerClip
from gaitprivacy.study.load import CheckedStudy
from gaitprivacy.study.model import Study
from gaitprivacy.study.splits import SplitClips
from gaitprivacy.tasks import EvaluateTask, TrainTask

Cells = list[tuple[Frames, Frames]]  # gallery, probes


def attacks(study: Study) -> dict[Frames, Cells]:
    """For each set of training frames, the cells in which its model is evaluated."""
    whole = Frames(ORIGINAL)
    planned: dict[Frames, Cells] = {whole: [(whole, whole)]}
    for name in study.anonymizers:
        paired_with = name if study.pairing == "common-run" else ""
        original, anonymized = Frames(ORIGINAL, paired_with), Frames(name, paired_with)
        cells = [(original, original), (anonymized, anonymized), (original, anonymized)]
        for training in (original, anonymized):
            planned[training] = list(dict.fromkeys(planned.get(training, []) + cells))
    return planned


class AttackJobs:
    def __init__(self, study: CheckedStudy, poses: dict[str, PerClip]) -> None:
        self.settings, self.poses = study.settings, poses
        self._jobs: dict[tuple[str, str], Job] = {}
        # Each job's rows, with the columns that say which attack they belong to.
        self.parts: list[tuple[Job, dict[str, Any]]] = []
        for name, split in study.splits.items():
            self.parts += self._split(name, split)

    @property
    def jobs(self) -> list[Job]:
        return list(self._jobs.values())

    def _split(self, name: str, split: SplitClips) -> Iterator[tuple[Job, dict[str, Any]]]:
        tested = [clip for test in split.tests.values() for clip in test.gallery + test.probes]
        lists = {
            test_name: [
                test.protocol,
                *([(c.id, c.view) for c in clips] for clips in (test.gallery, test.probes)),
            ]
            for test_name, test in split.tests.items()
        }
        tests_key = settings_key(list(lists.items()))
        train_inputs, test_inputs = self._inputs(split.train), self._inputs(tested)
        # Named by its clips, not by its split, so that splits with equal training share it.
        cohort = f"train-{digest(*(clip.id for clip in split.train))[:8]}"

        for recognizer_name, seed, (frames, cells) in product(
            self.settings.recognizers, self.settings.seeds, attacks(self.settings).items()
        ):
            recognizer = self.settings.recognizers[recognizer_name]
            if frames.domain != ORIGINAL and not recognizer.learns:
                continue
            trimmed = f"/paired-with-{frames.paired_with}" if frames.paired_with else ""
            model = f"{recognizer_name}/{frames.domain}{trimmed}"
            folder = f"results/models/{model}/{cohort}/seed-{seed}"

            inputs = [train_inputs[domain] for domain in frames.sources]
            code = code_key("gaitprivacy.train.stage", type(recognizer).__module__)
            key = settings_key(code, recognizer.key(), seed, frames, [key for key, _ in inputs])
            output = Entry(layout.training_record(folder), key)
            task: object = TrainTask(recognizer, seed, frames, split.train, folder, output)
            needs = [job for _, jobs in inputs for job in jobs]
            train = self._add(
                Job(
                    "train",
                    f"{model}/{cohort}/seed-{seed}",
                    task,
                    [output],
                    needs,
                    gpu=recognizer.gpu,
                )
            )

            domains = sorted({source for cell in cells for side in cell for source in side.sources})
            inputs = [test_inputs[domain] for domain in domains]
            code = code_key("gaitprivacy.evaluate.stage")
            key = settings_key(code, train.key, cells, tests_key, [key for key, _ in inputs])
            job_name = f"{name}/{model}/seed-{seed}"
            output = Entry(f"results/scores/{job_name}.json", key)
            task = EvaluateTask(recognizer, folder, cells, split.tests, output)
            needs = [train, *(job for _, jobs in inputs for job in jobs)]
            evaluate = self._add(
                Job("evaluate", job_name, task, [output], needs, gpu=recognizer.gpu)
            )

            columns = {"split": name, "recognizer": recognizer_name, "seed": seed}
            columns |= {"train_domain": frames.domain, "paired_with": frames.paired_with}
            yield from ((train, columns), (evaluate, columns))

    def _inputs(self, clips: list[Clip]) -> dict[str, tuple[str, list[Job]]]:
        """By domain, the key of these clips' poses and the jobs that extract them."""
        return {name: (own.key_for(clips), own.jobs_for(clips)) for name, own in self.poses.items()}

    def _add(self, job: Job) -> Job:
        return self._jobs.setdefault((job.stage, job.name), job)
