"""Results in bf16 and in float32 never share a key in the store."""

import torch
from samples import ROOT

from conceptlayers.hardware import uses_bfloat16
from conceptlayers.studies.engine import precision
from conceptlayers.studies.pipeline import Pipeline


def test_auto_has_the_keys_of_the_precision_that_it_comes_to(tmp_path, monkeypatch, no_data_folder):
    def keys(setting, native, local=True):
        monkeypatch.setattr(precision, "_is_native", lambda *_: native)
        overrides = f"experiment=demo studies=[layers] compute.precision={setting}"
        jobs = Pipeline(ROOT / "conf", tmp_path, {"overrides": overrides}, local).jobs
        return {stage: {k for k in jobs if jobs[k].stage == stage} for stage in ("data", "weld")}

    rounded, exact = keys("auto", native=True), keys("auto", native=False)
    assert rounded == keys("bfloat16", native=False)
    assert exact == keys("float32", native=True) == keys("auto", native=True, local=False)
    assert rounded["weld"] and not rounded["weld"] & exact["weld"]
    assert rounded["data"] == exact["data"]


def test_a_cpu_is_judged_as_the_library_judges_it(tmp_path, monkeypatch):
    is_native = precision._is_native.__wrapped__
    assert is_native("cpu", ()) == uses_bfloat16(torch.device("cpu"), "auto")
    monkeypatch.setattr(precision, "_CPU_INFO", tmp_path / "cpuinfo")
    for flags, expected in [("avx2 avx512f", False), ("avx512_bf16 avx2", True)]:
        (tmp_path / "cpuinfo").write_text(f"flags\t: {flags}\n")
        assert is_native("cpu", ()) == expected
