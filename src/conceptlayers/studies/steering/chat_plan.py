"""The steering study's jobs for chat models. Nothing here imports torch."""

import math
from pathlib import Path

from conceptlayers.studies.engine.store import Arguments, Job, Unkeyed
from conceptlayers.studies.shared import sources
from conceptlayers.studies.shared.config import ModelSource
from conceptlayers.studies.shared.fingerprints import table_digest
from conceptlayers.studies.shared.models import ModelJobs
from conceptlayers.studies.steering.config import Chat, SteeringConfig

STAND_IN = "model_written_requests"  # the `dataset` of a run whose data folder has no requests


class ChatPlan:
    def __init__(self, config: SteeringConfig, models: ModelJobs, chat: Chat) -> None:
        self.config = config
        self.models = models
        self.chat = chat
        self.device = Unkeyed(config.compute.device)
        self.folder = sources.own_folder(config, chat.folder)
        self.dataset = chat.folder if self.folder else STAND_IN

    def jobs(self) -> list[Job]:
        """Describe the jobs that judge replies to the test requests, and to the inviting ones."""
        chat = self.chat
        jobs = [self._towards(chat.model, "chat_towards", chat.towards), self._away()]
        if chat.larger:
            jobs.append(self._towards(chat.larger, "larger_chat_towards", [1.0]))
        return jobs

    def _towards(self, model: ModelSource, scope: str, strengths: list[float]) -> Job:
        """Each model gets the prompt that served it best on the training requests."""
        chat = self.chat
        folder = self.folder or sources.DEMO / "instructions"

        def judged(split: str, samples: int, own: Arguments) -> Job:
            file = sources.data_file(folder, split)
            arguments = own | {"requests": Unkeyed(file), "prompts": chat.asking}
            label = f"{Path(model.name).name} {split}"
            writing = self._writing(model, samples) | arguments
            return self._judged(Job("steer_chat", label, writing, table_digest([file])), scope)

        trials = judged("train", chat.trial_samples, {"trials": None, "strengths": []})
        return judged("test", chat.samples, {"trials": trials, "strengths": [0.0, *strengths]})

    def _away(self) -> Job:
        chat = self.chat
        arguments = self._writing(chat.model, chat.samples) | {
            "requests": chat.topics,
            "prompts": [chat.forbidding],
            "trials": None,
            "strengths": [0.0, *(-strength for strength in chat.away)],
        }
        written = Job("steer_chat", f"{Path(chat.model.name).name} away", arguments)
        return self._judged(written, "chat_away")

    def _writing(self, model: ModelSource, samples: int) -> Arguments:
        chat = self.chat
        shared = {"seed": self.config.seed, "device": self.device}
        attaching = {
            "original": self.models.model_job(model),
            "reader": self.models.model_job(self.config.reader.encoder),
            "concepts": list(chat.topics),
            "data": None,
            "rows": None,
        }
        sampling = self.config.steering.sampling.model_dump() | {"new_tokens": chat.new_tokens}
        return shared | {
            "model": Job("attach_classes", Path(model.name).name, attaching | shared),
            "sampling": sampling,
            "per_class": math.ceil(samples / len(chat.topics)),
        }

    def _judged(self, written: Job, scope: str) -> Job:
        arguments = {
            "written": written,
            "columns": {"dataset": self.dataset, "scope": scope},
            "nli": self.models.model_job(self.chat.nli),
            "encoder": self.models.model_job(self.chat.encoder),
            "scorer": self.models.model_job(self.config.steering.scorer),
            "device": self.device,
        }
        return Job("judge_replies", written.label, arguments)
