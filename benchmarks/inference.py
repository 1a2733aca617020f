"""Encoding, beside `SentenceTransformer.encode` of the original with its defaults."""

from collections.abc import Callable, Iterator

import numpy as np
import onnxruntime
import torch

from benchmarks.setting import WELD_DTYPE, Setting
from benchmarks.timing import Row, alternate, medians, ratio
from conceptlayers import ConceptModel

Encode = Callable[[list[str]], np.ndarray]


def encoding(setting: Setting) -> Iterator[Row]:
    model, texts = setting.fitted, setting.validation[:256]
    edit, modes = {model.concepts[0]: 0.0}, _fast_modes(setting)
    same_precision = {
        "encode": lambda: model.encode(texts),
        "encode with scores and an intervention": lambda: model.encode(
            texts, output_value=None, attenuate=edit
        ),
    }
    jobs = {"peer": lambda: setting.peer.encode(texts), **same_precision}
    jobs |= {name: lambda encode=encode: encode(texts) for name, encode in modes.items()}
    alternate(jobs, rounds=1)
    times = alternate(jobs, rounds=9)
    peer = times["peer"]
    for name in same_precision:
        detail = f"{len(texts)} texts: {medians(times[name], peer)}"
        yield Row(f"{name}, times the original's time", ratio(times[name], peer), detail)
    exact = model.encode(setting.validation)
    for name, encode in modes.items():
        cosines = np.vecdot(encode(setting.validation), exact)
        yield Row(
            f"{name}, times as fast as the original",
            ratio(peer, times[name]),
            f"{medians(times[name], peer)}; cosine to float32 {cosines.mean():.4f}, "
            f"at least {cosines.min():.4f}",
        )


def _fast_modes(setting: Setting) -> dict[str, Encode]:
    modes = {"int8 ONNX": _int8(setting)}
    if WELD_DTYPE is torch.bfloat16:
        setting.fitted.save_pretrained(folder := setting.new_path("model"))
        modes["bf16"] = ConceptModel.from_pretrained(folder, device="cpu", precision="auto").encode
    return modes


def _int8(setting: Setting) -> Encode:
    """From texts to embeddings, in batches of similar length as sentence-transformers makes."""
    model, options = setting.fitted, onnxruntime.SessionOptions()
    model.export(path := setting.new_path("model.onnx"), int8=True)
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(path, options)
    factors = np.ones(len(model.concepts), np.float32)

    def encode(texts: list[str]) -> np.ndarray:
        order, parts = np.argsort([len(text) for text in texts]), []
        for rows in np.split(order, range(32, len(order), 32)):
            batch = model.tokenizer(
                [texts[row] for row in rows], padding=True, truncation=True, return_tensors="np"
            )
            inputs = {name: batch[name] for name in ("input_ids", "attention_mask")}
            parts.append(session.run(["embeddings"], inputs | {"factors": factors})[0])
        return np.concatenate(parts)[np.argsort(order)]

    return encode
