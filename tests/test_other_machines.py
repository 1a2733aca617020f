"""Containers, clusters and GPUs, by stand-ins that run anywhere."""

import runpy
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import psutil
import pytest
import torch
from samples import ROOT
from torch.overrides import TorchFunctionMode

import conceptlayers
from conceptlayers.auditing.heads import _on_tensors
from conceptlayers.cli import memory
from conceptlayers.fill_mask.conceptualized import ConceptualizedLM
from conceptlayers.fill_mask.masked_lm import MaskedLM

GB = 2**30


@pytest.mark.parametrize(
    ("membership", "files", "slurm", "left"),
    [
        ("0::/", {"memory.max": "max"}, {}, 64),
        ("0::/", {"memory.max": 4 * GB}, {}, 3),
        ("0::/job/step", {"job/step/memory.max": "max", "job/memory.max": 8 * GB}, {}, 7),
        ("5:cpu:/\n4:memory:/docker/a", {"memory/memory.limit_in_bytes": 2 * GB}, {}, 1),
        ("4:memory:/", {"memory/memory.limit_in_bytes": 2**63 - 4096}, {}, 64),
        ("0::/", {}, {"MEM_PER_NODE": "6144"}, 6),
        ("0::/", {}, {"MEM_PER_CPU": "1024", "CPUS_ON_NODE": "5"}, 5),
        ("0::/", {}, {"MEM_PER_NODE": "0"}, 64),
    ],
)
def test_workers_count_only_the_memory_that_they_may_use(
    tmp_path, monkeypatch, membership, files, slurm, left
):
    (tmp_path / "cgroup").write_text(membership)
    for name, limit in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{limit}\n")
        (tmp_path / name).with_name("memory.stat").write_text(
            f"file {GB}\nanon {GB}\ntotal_rss {GB}\n"
        )
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=64 * GB))
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: SimpleNamespace(rss=0))
    for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE"):
        monkeypatch.setenv(f"SLURM_{name}", slurm.get(name, ""))
    assert memory.available_memory() == left * GB


class OnMps(torch.Tensor):
    def double(self):
        raise TypeError("The MPS framework doesn't support float64.")

    def cpu(self):
        return self.as_subclass(torch.Tensor)


def test_a_head_may_be_on_mps():
    apply = _on_tensors(lambda embeddings: embeddings.as_subclass(OnMps))
    assert apply(torch.ones(2, 3)).dtype == torch.float64


class OneDevice(TorchFunctionMode):
    """As on a GPU, only [] takes an index from another device."""

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        devices = {each.device for each in arguments if isinstance(each, torch.Tensor)}
        assert len(devices) < 2 or function.__name__ in ("__getitem__", "__setitem__")
        return function(*arguments, **keywords or {})


def test_a_masked_lms_weights_may_be_on_a_gpu(monkeypatch):
    ids = [1, 7, 4, 8, 2]
    edit = MagicMock()
    edit.backbone.task.kind = "masked_lm"
    edit.backbone.task.tokenizer = SimpleNamespace(mask_token="[MASK]", mask_token_id=4)
    edit.rewrite.return_value = [SimpleNamespace(text="a [MASK] b", kept=True, weights=[0.5])]
    monkeypatch.setattr(MaskedLM, "_encode", lambda *_: (ids, 2))
    model = ConceptualizedLM(edit)
    for device in ("meta", "cpu"):
        weights = torch.full((1, 5), 0.5, device=device)
        edit.batches.return_value = [SimpleNamespace(ids=torch.tensor([ids]), weights=weights)]
        with OneDevice():
            model._encode("a [MASK] b")
    assert model._weights[tuple(ids)].tolist() == [1, 0.5, 1, 0.5, 1]


@pytest.mark.parametrize(("gpus", "device"), [(0, "cpu"), (0.5, "cuda")])
def test_a_ray_worker_takes_only_a_gpu_that_it_was_given(monkeypatch, gpus, device):
    ray, load = MagicMock(), MagicMock()
    monkeypatch.setitem(sys.modules, "ray", ray)
    monkeypatch.setattr(conceptlayers.Tagger, "from_pretrained", load)
    runpy.run_path(str(ROOT / "examples/tag_with_ray.py"))["tag"]("m", "in", "out", 2, False, gpus)
    (worker,), options = ray.data.read_parquet().map_batches.call_args
    worker(*options["fn_constructor_args"])
    assert options["num_gpus"] == gpus
    load.assert_called_once_with("m", device=device)
