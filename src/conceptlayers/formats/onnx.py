"""ONNX, with the attenuation factors as an input and the concept scores as an output."""

import json
import logging
import warnings
from importlib.util import find_spec
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.batch import Batch
from conceptlayers.backbones.texts import call_tokenizer
from conceptlayers.errors import InputError
from conceptlayers.io.files import atomic_path

Tensors = dict[str, Tensor]

_TOLERANCE = 1e-2
# In int8: the root mean square error, as a share of an output's own.
_INT8_TOLERANCE = 0.3
# The graph is traced on the first batch and checked on the second, which has another shape.
_TRACED = ["A first text to trace.", "And one more."]
_TRIAL = [
    "",
    "The bill was absurd, and the home side lost the cup final after extra time.",
    "Rain.",
]


class Graph(nn.Module):
    """A whole model as a function of tensors. Each form of model has a subclass."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone = backbone

    def edited(self, batch: Batch, factors: Tensor) -> tuple[Tensor, Tensor]:
        """The output and the concept scores, with each concept attenuated by its factor."""
        raise NotImplementedError

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        factors: Tensor,
        token_type_ids: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        inputs = {"input_ids": input_ids, "attention_mask": attention_mask}
        if token_type_ids is not None:
            inputs["token_type_ids"] = token_type_ids
        return self.edited(self.backbone.batch_of(inputs), factors)


@torch.no_grad()
def export_onnx(
    graph: Graph, concepts: list[str], path: Path, int8: bool, pairs: bool
) -> dict[str, float]:
    """Write `path` only if onnxruntime agrees with torch, and return how far outputs differ.

    The graph must be on the CPU, and no one else's. That of a model that reads `pairs` also takes
    their token types, if it uses any.
    """
    backbone = graph.float().eval().backbone
    backbone.precision = "float32"
    outputs = [backbone.task.output_name, "concept_scores"]
    trial = _inputs(backbone, len(concepts), _TRIAL, pairs)
    expected = _unpadded(dict(zip(outputs, graph(**trial), strict=True)), trial)
    with atomic_path(path) as draft:
        _write(graph, _inputs(backbone, len(concepts), _TRACED, pairs), outputs, concepts, draft)
        errors = _errors(draft, trial, expected)
        _check_float32(errors)
        if int8:
            from conceptlayers.formats.quantization import quantize

            quantize(draft, backbone.blocks)
            errors = _errors(draft, trial, expected)
            _check_int8(errors, expected)
    return {name: float(error.abs().max()) for name, error in errors.items()}


def _write(
    graph: Graph, inputs: Tensors, outputs: list[str], concepts: list[str], path: Path
) -> None:
    shapes = [None if name == "factors" else {0: "batch", 1: "length"} for name in inputs]
    with warnings.catch_warnings(action="ignore"):
        logging.getLogger("torch.onnx").setLevel(logging.ERROR)
        program = torch.onnx.export(
            graph,
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=outputs,
            dynamic_shapes=tuple(shapes),
            verbose=False,
        )
    assert program
    program.model.metadata_props["concepts"] = json.dumps(concepts)
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # Stack traces, with the paths of the machine that exports.
    program.save(path, external_data=False)


def _errors(path: Path, trial: Tensors, expected: Tensors) -> Tensors:
    """What onnxruntime makes of the trial inputs, less what torch did."""
    import onnxruntime

    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    arrays = session.run([*expected], {name: tensor.numpy() for name, tensor in trial.items()})
    found = _unpadded(dict(zip(expected, map(torch.from_numpy, arrays), strict=True)), trial)
    return {
        # An emptied text has NaN on both sides.
        name: (found[name] - wanted).masked_fill(found[name].isnan() & wanted.isnan(), 0)
        for name, wanted in expected.items()
    }


def _unpadded(outputs: Tensors, inputs: Tensors) -> Tensors:
    """The outputs, without the padding of those that have a row for each token."""
    mask = inputs["attention_mask"].bool()
    return {name: value[mask] if value.ndim == 3 else value for name, value in outputs.items()}


def _check_float32(errors: Tensors) -> None:
    for name, error in errors.items():
        largest = error.abs().max()
        if not largest <= _TOLERANCE:
            raise InputError(
                f"The ONNX graph's {name} differ by {largest:.2g}, so none was written."
            )


def _check_int8(errors: Tensors, expected: Tensors) -> None:
    for name, error in errors.items():
        share = error.norm() / expected[name].nan_to_num().norm()
        if not share <= _INT8_TOLERANCE:
            raise InputError(
                f"In int8 this model's {name} are off by {share:.0%}, so no file was "
                "written. Export it in float32."
            )


def check_exportable(backbone: Backbone, path: Path) -> None:
    """Refuse what can be told before a graph is made."""
    if not all(map(find_spec, ["onnx", "onnxruntime", "onnxscript"])):
        raise InputError("Exporting needs the `onnx` extra: pip install '.[onnx]' in the checkout.")
    if path.suffix.lower() != ".onnx" or path.is_dir():
        raise InputError(f"Expected a file name that ends in .onnx, not {path}.")
    if sum(4 * parameter.numel() for parameter in backbone.parameters()) > 2e9:
        raise InputError("The model is over 2 GB, the limit of one ONNX file.")
    backbone.task.check_exportable()


def _inputs(backbone: Backbone, concepts: int, texts: list[str], pairs: bool) -> Tensors:
    given = [("What did it cost?", text) for text in texts] if pairs else texts
    blank = {"input_ids": [backbone.task.blank_token], "attention_mask": [1], "token_type_ids": [0]}
    # Padded here, and on the right: a tokenizer may pad on the left, or have no token for it.
    batch = {
        name: pad_sequence(
            [torch.tensor(row or blank[name]) for row in rows],
            batch_first=True,
            padding_value=backbone.task.blank_token if name == "input_ids" else 0,
        )
        for name, rows in call_tokenizer(backbone.tokenizer, given).items()
    }
    inputs = {name: batch[name] for name in ("input_ids", "attention_mask")}
    inputs["factors"] = torch.linspace(0, 2, concepts)
    if pairs and "token_type_ids" in batch:
        inputs["token_type_ids"] = batch["token_type_ids"]
    return inputs
