"""The jobs that train recognizers, evaluate them and judge the outcome."""

from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any, cast

from gaitprivacy.core import layout
from gaitprivacy.core.attacks import Attack, attacks_on, control, train_domain
from gaitprivacy.core.cache import Entry, FolderEntry
from gaitprivacy.core.clips import DELIVERED, Clip
from gaitprivacy.core.domains import Frames
from gaitprivacy.core.keys import digest, recording_key, settings_key
from gaitprivacy.study.load import CheckedStudy
from gaitprivacy.study.methods import black_boxes
from gaitprivacy.study.model import Study
from gaitprivacy.study.plan.domain_jobs import DomainJobs, Kind
from gaitprivacy.study.plan.jobs import Job
from gaitprivacy.study.plan.tasks import EvaluateTask, Impersonation, JudgeTask, Run, TrainTask
from gaitprivacy.study.settings.appearance import Background, PixelRecognizer
from gaitprivacy.study.settings.recognizers import Recognizer
from gaitprivacy.study.splits import Fold


def planned_attacks(study: Study) -> list[Attack]:
    if not study.originals:
        delivered = Frames(DELIVERED)
        return [Attack("retrained", (delivered,), delivered, delivered)]
    trimmed = study.pairing == "common-run"
    each = (attacks_on(name, study.attacks, trimmed) for name in study.anonymizers)
    return list(dict.fromkeys([control(), *(attack for attacks in each for attack in attacks)]))


class _Inputs:
    """The poses or silhouettes of some clips: by domain, their key and the jobs that make them."""

    def __init__(self, clips: list[Clip], made: DomainJobs) -> None:
        self._clips, self._made = clips, made
        self._known: dict[tuple[Kind, str], tuple[str, list[Job]]] = {}

    def of(self, recognizer: Recognizer, *sides: Frames) -> tuple[list[str], list[Job]]:
        sees = recognizer.features if isinstance(recognizer, PixelRecognizer) else recognizer.sees
        domains = sorted({domain for side in sides for domain in side.sources})
        names = [(cast(Kind, sees), domain) for domain in domains]
        for name in (name for name in names if name not in self._known):
            own = self._made.get(*name)
            self._known[name] = own.key_for(self._clips), own.jobs_for(self._clips)
        known = [self._known[name] for name in names]
        return [key for key, _ in known], [job for _, jobs in known for job in jobs]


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
    def __init__(self, study: CheckedStudy, made: DomainJobs, pairs: dict[str, Job]) -> None:
        self.settings, self.made, self.pairs = study.settings, made, pairs
        self.recognizers, self.attacks = study.settings.attackers, planned_attacks(study.settings)
        self.repeats, self._data = study.repeats, (study.settings.input, made.domains)
        self.imitations = {
            name: Impersonation(
                black_boxes(self.settings, imitation),
                {clip: target.subject for clip, target in made.targets[name].items()},
            )
            for name, method in self.settings.anonymizers.items()
            if (imitation := method.imitation())
        }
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
        # A ready-made model counts as trained on the recordings, whichever frames are paired.
        recorded = train_domain(trainings[0])
        return [
            _Model(name, training, seed)
            for name, seed, training in product(self.recognizers, self.settings.seeds, trainings)
            if self.recognizers[name].learns or train_domain(training) == recorded
        ]

    def _split(self, split: str, folds: list[Fold]) -> None:
        runs, needs = [], []
        for number, fold in enumerate(folds):
            tested = [clip for test in fold.tests.values() for clip in test.gallery + test.probes]
            train_inputs, test_inputs = _Inputs(fold.train, self.made), _Inputs(tested, self.made)
            # Named by its clips, not by its split, so that splits with equal training share it.
            cohort = f"train-{digest(*(clip.id for clip in fold.train))[:8]}"
            place = split if len(folds) == 1 else f"{split}/fold-{number + 1}"
            tests_key = _tests_key(fold)
            for model in self._models():
                recognizer = self.recognizers[model.recognizer]
                if recognizer.sees == "embeddings":
                    jobs = [self._score_stored(model, place, fold, tests_key, tested)]
                else:
                    train = self._train(model, cohort, fold, train_inputs)
                    jobs = [
                        train,
                        self._evaluate(model, place, train, fold, tests_key, test_inputs),
                    ]
                columns = {"split": split, "fold": number + 1} | model.columns()
                self.parts += [(job, columns) for job in jobs]
                needs += jobs
                files = jobs[0].outputs[0].path, jobs[-1].outputs[1].path
                which = model.recognizer, model.seed, number, model.training
                role = recognizer.built_in, recognizer.fusion_weight
                runs.append(Run(*which, *files, *role, sees_pixels=recognizer.sees == "looks"))
        self.parts.append((self._judge(split, folds, runs, needs), {"split": split}))

    def _train(self, model: _Model, cohort: str, fold: Fold, inputs: _Inputs) -> Job:
        recognizer, name = self.recognizers[model.recognizer], model.name(cohort)
        keys, needs = inputs.of(recognizer, *model.training)
        fps = self.settings.fps
        recipe = self.made.recipe("train", recognizer)
        key = settings_key(recipe.key, model.seed, fps, model.training, keys)
        output = FolderEntry(layout.training_record(layout.model(name)), key)
        task = TrainTask(
            recognizer, model.seed, fps, model.training, fold.train, layout.model(name), output
        )
        job = Job("train", name, task, [output], needs, recipe=recipe)
        return self._add(_placed(job, recognizer.gpu, f"quick/{cohort}/seed-{model.seed}"))

    def _evaluate(
        self, model: _Model, place: str, train: Job, fold: Fold, tests_key: str, inputs: _Inputs
    ) -> Job:
        recognizer, name = self.recognizers[model.recognizer], model.name(place)
        attacks = [attack for attack in self.attacks if attack.training == model.training]
        keys, needs = inputs.of(
            recognizer, *(side for a in attacks for side in (a.gallery, a.probes))
        )
        mapped = (
            list(self.imitations)
            if recognizer.sees == "silhouettes" and not recognizer.built_in
            else []
        )
        recipe = self.made.recipe("evaluate", recognizer)
        key = settings_key(recipe.key, train.key, attacks, tests_key, keys)
        outputs = [Entry(layout.scores(name, ending), key) for ending in ("json", "safetensors")]
        task = EvaluateTask(
            recognizer, layout.model(train.name), attacks, fold.tests, mapped, *self._data, *outputs
        )
        job = Job("evaluate", name, task, outputs, [train, *needs], recipe=recipe)
        return self._add(_placed(job, recognizer.gpu, f"quick/{place}/seed-{model.seed}"))

    def _score_stored(
        self, model: _Model, place: str, fold: Fold, tests_key: str, clips: list[Clip]
    ) -> Job:
        """Missing files stop this job, and not the plan: they are computed from anonymized clips,
        which are made first."""
        recognizer, name = self.recognizers[model.recognizer], model.name(place)
        attacks = [attack for attack in self.attacks if attack.training == model.training]
        domains = sorted({side.domain for a in attacks for side in (a.gallery, a.probes)})
        keys = [_file_key(recognizer.stored(*each)) for each in product(domains, clips)]
        releases = [self.made.get(self.settings.input, domain) for domain in domains]
        keys += [release.key_for(clips) for release in releases]
        needs = [job for release in releases for job in release.jobs_for(clips)]
        recipe = self.made.recipe("evaluate", recognizer)
        key = settings_key(recipe.key, attacks, tests_key, keys)
        outputs = [Entry(layout.scores(name, ending), key) for ending in ("json", "safetensors")]
        task = EvaluateTask(recognizer, "", attacks, fold.tests, [], *self._data, *outputs)
        return self._add(Job("evaluate", name, task, outputs, needs, recipe=recipe))

    def _judge(self, split: str, folds: list[Fold], runs: list[Run], models: list[Job]) -> Job:
        needs = [*dict.fromkeys(models), *self.pairs.values()]
        recipe, margin = self.made.recipe("judge"), self.settings.margin
        releases: dict[str, list[str]] = {}
        for name in self.pairs:
            releases.setdefault(self.repeats.get(name, name), []).append(name)
        learns = {
            name: own.learns
            for name, own in self.recognizers.items()
            if not isinstance(own, Background)
        }
        key = settings_key(
            recipe.key,
            margin,
            releases,
            learns,
            [vars(own) for own in self.imitations.values()],
            [job.key for job in needs],
        )
        output = Entry(layout.verdicts(split), key)
        coverage = {name: job.outputs[0].path for name, job in self.pairs.items()}
        background = [
            run for run in runs if isinstance(self.recognizers[run.recognizer], Background)
        ]
        runs = [run for run in runs if run not in background]
        task = JudgeTask(
            folds,
            self.attacks,
            runs,
            coverage,
            self.imitations,
            margin,
            output,
            background,
            releases,
            learns,
        )
        return self._add(Job("judge", split, task, [output], needs, recipe=recipe))

    def _add(self, job: Job) -> Job:
        return self._jobs.setdefault((job.stage, job.name), job)


def _placed(job: Job, is_network: bool, bundle: str) -> Job:
    return replace(job, gpu=True) if is_network else replace(job, bundle=bundle)


def _file_key(path: str) -> str:
    return recording_key(path) if Path(path).is_file() else "missing"


def _tests_key(fold: Fold) -> str:
    return settings_key(
        [
            (
                name,
                test.protocol,
                [[(c.id, c.view, c.camera) for c in side] for side in (test.gallery, test.probes)],
            )
            for name, test in fold.tests.items()
        ]
    )
