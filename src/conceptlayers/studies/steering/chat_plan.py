"""The steering study's jobs for chat models. Nothing here imports torch."""

import math
from dataclasses import replace
from pathlib import Path

from conceptlayers.studies.engine.store import Arguments, Job, Unkeyed
from conceptlayers.studies.shared import sources
from conceptlayers.studies.shared.fingerprints import table_digest
from conceptlayers.studies.shared.models import ModelJobs
from conceptlayers.studies.steering.config import Chat, Larger, SteeringConfig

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
        """Describe the jobs that judge replies to the test requests, and to each topic's own."""
        chat = self.chat
        naming = {topic: [each.format(topic) for each in chat.naming] for topic in chat.topics}
        jobs = [
            self._towards(chat, "chat_towards", chat.towards),
            self._away("chat_away", chat.topics, chat.away_samples),
            self._away("chat_away_named", naming, len(chat.naming) * len(chat.topics)),
        ]
        if chat.larger:
            jobs.append(self._towards(chat.larger, "larger_chat_towards", [1.0]))
        return jobs

    def _towards(self, writer: Chat | Larger, scope: str, strengths: list[float]) -> Job:
        """Each model gets the prompt that served it best on the training requests."""
        folder = self.folder or sources.DEMO / "instructions"

        def judged(split: str, samples: int, own: Arguments) -> Job:
            file = sources.data_file(folder, split)
            arguments = own | {"requests": Unkeyed(file), "prompts": self.chat.asking}
            label = f"{Path(writer.model.name).name} {split}"
            writing = self._writing(writer, samples) | arguments
            written = Job("steer_chat", label, writing, table_digest([file]))
            return self._judged(written, scope, is_wanted=True)

        trials = judged("train", writer.trial_samples, {"trials": None, "strengths": []})
        return judged("test", writer.samples, {"trials": trials, "strengths": [0.0, *strengths]})

    def _away(self, scope: str, requests: dict[str, list[str]], samples: int) -> Job:
        chat = self.chat
        arguments = self._writing(chat, samples) | {
            "requests": requests,
            "prompts": [chat.forbidding],
            "trials": None,
            "strengths": [0.0, *(-strength for strength in chat.away)],
        }
        written = Job("steer_chat", f"{Path(chat.model.name).name} {scope}", arguments)
        return self._judged(written, scope, is_wanted=False)

    def _writing(self, writer: Chat | Larger, samples: int) -> Arguments:
        shared = {"seed": self.config.seed, "device": self.device}
        attaching = {
            "original": replace(self.models.model_job(writer.model), stage="chat_model"),
            "reader": self.models.model_job(self.config.reader.encoder),
            "concepts": list(writer.topics),
            "data": None,
            "rows": None,
        }
        sampling = self.config.steering.sampling.model_dump() | {"new_tokens": self.chat.new_tokens}
        return shared | {
            "model": Job("attach_classes", Path(writer.model.name).name, attaching | shared),
            "sampling": sampling,
            "per_class": math.ceil(samples / len(writer.topics)),
        }

    def _judged(self, written: Job, scope: str, is_wanted: bool) -> Job:
        arguments = {
            "written": written,
            "columns": {"dataset": self.dataset, "scope": scope},
            "is_wanted": is_wanted,
            "nli": self.models.model_job(self.chat.nli),
            "scorer": self.models.model_job(self.config.steering.scorer),
            "device": self.device,
        }
        return Job("judge_replies", written.label, arguments)
