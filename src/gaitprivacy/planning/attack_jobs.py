"""The jobs that train recognizers, evaluate them and judge the outcome."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from gaitprivacy import layout
from gaitprivacy.attacks import Attack, attacks_on, control, train_domain
from gaitprivacy.cache import Entry, Job, code_key, digest, settings_key
from gaitprivacy.clips import DELIVERED, Clip
from gaitprivacy.domains import Frames
from gaitprivacy.planning.clip_jobs import PerClip
from gaitprivacy.recognizers.path.recognizer import PathAttack
from gaitprivacy.study.load import CheckedStudy
from gaitprivacy.study.model import Study
from gaitprivacy.study.splits import Fold
from gaitprivacy.tasks import EvaluateTask, JudgeTask, Run, TrainTask


def planned_attacks(study: Study) -> list[Attack]:
    if not study.originals:
        delivered = Frames(DELIVERED)
        return [Attack("retrained", (delivered,), delivered, delivered)]
    trimmed = study.pairing == "common-run"
    each = (attacks_on(name, study.attacks, trimmed) for name in study.anonymizers)
    return list(dict.fromkeys([control(), *(attack for attacks in each for attack in attacks)]))


class _Inputs:
    """The poses of some clips: by domain, their key and the jobs that extract them."""

    def __init__(self, clips: list[Clip], poses: dict[str, PerClip]) -> None:
        self._keys = {name: own.key_for(clips) for name, own in poses.items()}
        self._jobs = {name: own.jobs_for(clips) for name, own in poses.items()}

    def of(self, *sides: Frames) -> tuple[list[str], list[Job]]:
        domains = sorted({domain for side in sides for domain in side.sources})
        return [self._keys[d] for d in domains], [job for d in domains for job in self._jobs[d]]


@dataclass(frozen=True)
class _Model:
    recognizer: str
    training: tuple[Frames, ...]
    seed: int

    def name(self, data: str) -> str:
        paired_with = self.training[0].paired_with
        trimmed = f"/paired-with-{paired_with}" if paired_with else ""
        return f"{self.recognizer}/{train_domain(self.training)}{trimmed}/{data}/seed-{self.seed}"

    def columns(self) -> dict[str, Any]:
        domains = {
            "train_domain": train_domain(self.training),
            "paired_with": self.training[0].paired_with,
        }
        return {"recognizer": self.recognizer, "seed": self.seed} | domains


class AttackJobs:
    def __init__(
        self, study: CheckedStudy, poses: dict[str, PerClip], pairs: dict[str, Job]
    ) -> None:
        self.settings, self.poses, self.pairs = study.settings, poses, pairs
        self.recognizers, self.attacks = study.settings.attackers, planned_attacks(study.settings)
        self._jobs: dict[tuple[str, str], Job] = {}
        # Each job's rows, with the columns that say which model they belong to.
        self.parts: list[tuple[Job, dict[str, Any]]] = []
        for name, folds in study.splits.items():
            self._split(name, folds)

    @property
    def jobs(self) -> list[Job]:
        return list(self._jobs.values())

    def _models(self) -> list[_Model]:
        trainings = list(dict.fromkeys(attack.training for attack in self.attacks))
        return [
            _Model(name, training, seed)
            for name, seed, training in product(self.recognizers, self.settings.seeds, trainings)
            if self.recognizers[name].learns or training == trainings[0]
        ]

    def _split(self, split: str, folds: list[Fold]) -> None:
        runs, needs = [], []
        for number, fold in enumerate(folds):
            tested = [clip for test in fold.tests.values() for clip in test.gallery + test.probes]
            train_inputs, test_inputs = _Inputs(fold.train, self.poses), _Inputs(tested, self.poses)
            # Named by its clips, not by its split, so that splits with equal training share it.
            cohort = f"train-{digest(*(clip.id for clip in fold.train))[:8]}"
            place = split if len(folds) == 1 else f"{split}/fold-{number + 1}"
            tests_key = _tests_key(fold)
            for model in self._models():
                train = self._train(model, cohort, fold, train_inputs)
                evaluate = self._evaluate(model, place, train, fold, tests_key, test_inputs)
                columns = {"split": split, "fold": number + 1} | model.columns()
                self.parts += [(train, columns), (evaluate, columns)]
                needs += [train, evaluate]
                files = train.outputs[0].path, evaluate.outputs[1].path
                runs.append(Run(model.recognizer, model.seed, number, model.training, *files))
        self.parts.append((self._judge(split, folds, runs, needs), {"split": split}))

    def _train(self, model: _Model, cohort: str, fold: Fold, inputs: _Inputs) -> Job:
        recognizer, name = self.recognizers[model.recognizer], model.name(cohort)
        keys, needs = inputs.of(*model.training)
        code = code_key("gaitprivacy.train.stage", type(recognizer).__module__)
        key = settings_key(code, recognizer.key(), model.seed, model.training, keys)
        output = Entry(layout.training_record(layout.model(name)), key)
        task = TrainTask(
            recognizer, model.seed, model.training, fold.train, layout.model(name), output
        )
        job = Job("train", name, task, [output], needs)
        return self._add(_placed(job, recognizer.gpu, f"quick/{cohort}/seed-{model.seed}"))

    def _evaluate(
        self, model: _Model, place: str, train: Job, fold: Fold, tests_key: str, inputs: _Inputs
    ) -> Job:
        recognizer, name = self.recognizers[model.recognizer], model.name(place)
        attacks = [attack for attack in self.attacks if attack.training == model.training]
        keys, needs = inputs.of(*(side for a in attacks for side in (a.gallery, a.probes)))
        key = settings_key(
            code_key("gaitprivacy.evaluate.stage"), train.key, attacks, tests_key, keys
        )
        outputs = [
            Entry(f"results/scores/{name}.{ending}", key) for ending in ("json", "safetensors")
        ]
        task = EvaluateTask(recognizer, layout.model(train.name), attacks, fold.tests, *outputs)
        job = Job("evaluate", name, task, outputs, [train, *needs])
        return self._add(_placed(job, recognizer.gpu, f"quick/{place}/seed-{model.seed}"))

    def _judge(self, split: str, folds: list[Fold], runs: list[Run], models: list[Job]) -> Job:
        needs = [*dict.fromkeys(models), *self.pairs.values()]
        code, margin = code_key("gaitprivacy.judge.stage"), self.settings.margin
        key = settings_key(code, margin, [job.key for job in needs])
        output = Entry(f"results/verdicts/{split}.json", key)
        coverage = {name: job.outputs[0].path for name, job in self.pairs.items()}
        paths = {name for name, own in self.recognizers.items() if isinstance(own, PathAttack)}
        task = JudgeTask(folds, self.attacks, runs, paths, coverage, margin, output)
        return self._add(Job("judge", split, task, [output], needs))

    def _add(self, job: Job) -> Job:
        return self._jobs.setdefault((job.stage, job.name), job)


def _placed(job: Job, is_network: bool, bundle: str) -> Job:
    return replace(job, gpu=True) if is_network else replace(job, bundle=bundle)


def _tests_key(fold: Fold) -> str:
    return settings_key(
        [
            (
                name,
                test.protocol,
                [[(c.id, c.view) for c in side] for side in (test.gallery, test.probes)],
            )
            for name, test in fold.tests.items()
        ]
    )
