"""ONNX files, run in onnxruntime beside the model that they came from."""

import copy
import json
from functools import partial

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from numpy.testing import assert_allclose
from samples import ROOT

from conceptlayers import ConceptModel, InputError
from conceptlayers.cli import main

pytestmark = pytest.mark.full

TEXTS = ["The soldiers fought a war.", "Das Essen war gut, but the food was far too dear.", ""]


class OnAnotherDevice(torch.Tensor):
    """Stands in for a tensor on a GPU. It can be copied to the CPU, and can't compute there."""

    @staticmethod
    def __new__(cls, values):
        tensor = cls._make_wrapper_subclass(cls, values.shape, dtype=values.dtype, device="meta")
        tensor.held = values
        return tensor

    def __deepcopy__(self, memo):
        return OnAnotherDevice(self.held)

    @classmethod
    def __torch_dispatch__(cls, operation, types, args, kwargs):
        if operation is torch.ops.aten.detach.default:
            return OnAnotherDevice(args[0].held)
        assert operation is torch.ops.aten._to_copy.default and kwargs["device"].type == "cpu"
        return args[0].held.clone()


def test_onnx_of_a_model_on_a_gpu_follows_the_factors(tmp_path):
    fitted = ConceptModel.from_pretrained(ROOT / "tests/formats/1-paper/model", device="cpu")
    elsewhere = copy.copy(fitted)
    tensors = [*fitted._network.parameters(), *fitted._network.buffers()]
    moved = {id(tensor): OnAnotherDevice(tensor.detach()) for tensor in tensors}
    elsewhere._network = copy.deepcopy(fitted._network, moved)
    assert max(elsewhere.export(tmp_path / "model.onnx").values()) < 1e-3
    assert elsewhere.device.type == "meta"
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    names = json.loads(session.get_modelmeta().custom_metadata_map["concepts"])
    for texts in (TEXTS[:1], TEXTS):
        batch = fitted.tokenizer(texts, padding=True, return_tensors="np")
        inputs = {key: batch[key] for key in ("input_ids", "attention_mask")}
        factors = np.float32([{"price": 0, "food": 2}.get(name, 1) for name in names])
        embeddings, scores = session.run(None, inputs | {"factors": factors})
        assert_allclose(
            embeddings, fitted.encode(texts, attenuate={"price": 0, "food": 2}), atol=1e-4
        )
        assert_allclose(scores, fitted.concept_scores(texts), atol=1e-3)
        assert np.abs(embeddings - fitted.encode(texts)).max() > 1e-2
    assert b"site-packages" not in (tmp_path / "model.onnx").read_bytes()


@pytest.mark.slow
def test_int8_quantises_the_blocks_and_not_the_layer(fitted, saved, sentences, tmp_path, capsys):
    file = tmp_path / "model.onnx"
    assert main(["export", str(saved), "--out", str(file), "--int8", "--json"]) == 0
    assert 1e-3 < json.loads(capsys.readouterr().out)["max_difference"]["embeddings"] < 0.1
    graph = onnx.load(file).graph
    assert sum(node.op_type == "MatMulInteger" for node in graph.node) == 6 * 6
    layer = [t for t in graph.initializer if sorted(t.dims) == [40, 384]]
    assert [t.data_type for t in layer] == 2 * [onnx.TensorProto.FLOAT]

    session, texts = onnxruntime.InferenceSession(file), [s for s in sentences if "price" in s]
    assert json.loads(session.get_modelmeta().custom_metadata_map["concepts"]) == fitted.concepts
    batch = fitted.tokenizer(texts, padding=True, return_tensors="np")
    inputs = {key: batch[key] for key in ("input_ids", "attention_mask")}
    factors = np.float32([name != "price" for name in fitted.concepts])
    embeddings, _ = session.run(None, inputs | {"factors": factors})
    assert np.vecdot(embeddings, fitted.encode(texts, attenuate={"price": 0})).mean() > 0.98
    assert np.vecdot(embeddings, fitted.encode(texts)).mean() < 0.95


@pytest.mark.slow
def test_a_file_that_int8_spoils_is_not_written(tmp_path, monkeypatch):
    tiny = ConceptModel.from_pretrained(ROOT / "tests/formats/1/model", device="cpu")
    monkeypatch.setattr("conceptlayers.formats.onnx._INT8_TOLERANCE", 1e-6)
    with pytest.raises(InputError, match="In int8 this model's embeddings are off by"):
        tiny.export(tmp_path / "model.onnx", int8=True)
    assert not list(tmp_path.iterdir())


PLAIN = [
    "The pasta was lovely, but the prices are far too high.",
    "The prices are far too high. We sat by the window.",
    "We sat by the window. The service was very slow. The price was fair.",
    "The service was slow, and the prices were high.",
    "The prices are far too high.",
    "We sat by the window.",
    "",
]


@pytest.mark.parametrize(
    "form", ["attached", pytest.param("attached_classifier", marks=pytest.mark.slow)]
)
def test_an_attached_graph_edits_plain_sentences_as_its_model_does(form, request, tmp_path):
    model = request.getfixturevalue(form)
    model.export(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    batch = model.tokenizer(PLAIN, padding=True, return_tensors="np")
    inputs = {name: batch[name] for name in ("input_ids", "attention_mask")}
    read = partial(model.predict if model.kind == "classifier" else model.encode, PLAIN)
    for edit in ({}, {"price": 0}, {"service": 0}, {"price": 0.5}, {"price": 0, "service": 3}):
        factors = np.float32([edit.get(name, 1) for name in model.concepts])
        found, _ = session.run(None, inputs | {"factors": factors})
        assert_allclose(found, read(attenuate=edit), atol=1e-4, err_msg=str(edit))
        assert np.allclose(found, read(), atol=1e-3) == (not edit)
