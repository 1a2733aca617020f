"""A weld's state on disk, from which it resumes with the same result."""

import time
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from conceptlayers.io.files import atomic_path


@dataclass
class Checkpoint:
    """The file must belong to one weld: its name is all that ties it to its inputs."""

    path: Path
    seconds: float = 60.0
    _saved: float = field(default_factory=time.monotonic)

    def offer(self, optimizer: torch.optim.Optimizer, losses: list[float]) -> None:
        """Save the parameters, their moments and the losses so far, if it is time to."""
        if time.monotonic() - self._saved < self.seconds:
            return
        tensors = {"losses": torch.tensor(losses, dtype=torch.float64)}
        for place, parameter in enumerate(optimizer.param_groups[0]["params"]):
            state = {"value": parameter.detach(), **optimizer.state[parameter]}
            tensors |= {f"{place}.{name}": value.cpu() for name, value in state.items()}
        with atomic_path(self.path) as draft:
            save_file(tensors, draft)
        self._saved = time.monotonic()

    @torch.no_grad()
    def restore(self, optimizer: torch.optim.Optimizer) -> list[float]:
        """Load what was saved, and return its losses. With no sound file, change nothing."""
        try:
            tensors = load_file(self.path)
        except (FileNotFoundError, SafetensorError):
            return []
        losses: list[float] = tensors.pop("losses").tolist()
        parameters = optimizer.param_groups[0]["params"]
        for key, value in tensors.items():
            place, name = key.split(".")
            parameter = parameters[int(place)]
            if name == "value":
                parameter.copy_(value)
            else:
                optimizer.state[parameter][name] = value.to(parameter.device, copy=True)
        return losses
