"""`ConceptModel`: what both forms of model can do, whatever they hold."""

import copy
import hashlib
import os
from abc import abstractmethod
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import partial
from importlib import import_module
from typing import Any, Self

import numpy as np
import pandas as pd
import torch

from conceptlayers.auditing.audit import Audit, audit, check_size
from conceptlayers.auditing.contributions import contributions
from conceptlayers.auditing.findings import Findings
from conceptlayers.auditing.heads import Predictor
from conceptlayers.auditing.labelled import LabelledPredictions
from conceptlayers.auditing.predictions import predictions
from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.decoder import Prompts
from conceptlayers.backbones.repositories import check_linkable
from conceptlayers.backbones.sentence_encoder import SentenceEncoder
from conceptlayers.backbones.tasks import Inputs
from conceptlayers.backbones.texts import Text, checked_texts, index_of, is_pair
from conceptlayers.edits import Edit, Factors
from conceptlayers.errors import InputError
from conceptlayers.explanation import Explanation
from conceptlayers.formats import hub
from conceptlayers.formats.folder import Folder, damage_reported
from conceptlayers.formats.onnx import Graph, check_exportable, export_onnx
from conceptlayers.formats.saveable import Saveable
from conceptlayers.formats.sentence_transformers import EditedEncoder, batch_of, edited_features
from conceptlayers.formats.writing import Contents, save
from conceptlayers.hardware import Precision, pick_device, uses_bfloat16
from conceptlayers.io.files import output_path, read_whole
from conceptlayers.themes.grouping import groups_of
from conceptlayers.themes.sentiment import Choice, checked_model

_CLASSES = {"attachment": "AttachedModel", "bottleneck": "BottleneckModel"}


class ConceptModel(Saveable):
    """A model that can be read and edited by the names of concepts.

    `attach` gives an `AttachedModel`, `conceptualize` a `BottleneckModel`, and `from_pretrained`
    whichever was saved. These keywords recur:

    - `attenuate` maps concepts to factors: 0 removes one from the texts that express it, 1 changes
      nothing, and more stresses it.
    - `steer` maps concepts to strengths: 1 moves a text towards one, whether or not it is there,
      and -1 away from it. It needs a model from `attach`.
    - `multiply` is the paper's intervention, which scales a concept on every token.
    - `batch_size` texts run at once. Without it, a batch has a fixed number of tokens.

    A classifier also reads pairs of texts. One model serves many threads, and can be pickled.
    """

    @classmethod
    def from_pretrained(
        cls,
        folder: str | os.PathLike[str],
        *,
        revision: str | None = None,
        token: str | None = None,
        device: str = "auto",
        precision: Precision | None = None,
    ) -> "ConceptModel":
        """Load a saved folder or, if there is none of that name, a model on the Hugging Face hub.

        `revision` is a branch, a tag or a commit there. `token` replaces that of `hf auth login`.

        A model runs in float32, and `precision="auto"` takes bf16 where it is native. An attached
        decoder keeps its checkpoint's dtype where that is fast, unless `precision="float32"`.
        """
        uses_bfloat16(pick_device(device), precision or "float32")  # This refuses either early.
        path = hub.download(folder, revision, token)

        def load() -> ConceptModel:
            saved = Folder.open(path, token)
            if saved.manifest["form"] == "tagger":
                raise InputError(
                    f"{folder} holds a tagger, which has no model to run or to edit. Load it with "
                    "Tagger.from_pretrained, or make a model with `attach`."
                )
            original = saved.original(device, precision)
            # Each form's package imports this module, so it is imported only here.
            form = saved.manifest["form"]
            form_class = getattr(import_module(f"conceptlayers.{form}.model"), _CLASSES[form])
            with damage_reported(path):
                model: ConceptModel = form_class._restored(saved, original)
            model._loaded_from(folder, saved)
            return model

        return read_whole(path, load)

    def export(
        self, path: str | os.PathLike[str], *, int8: bool = False, steer: Factors | None = None
    ) -> dict[str, float]:
        """Write ONNX, and return each output's largest difference from ours on trial texts.

        With `int8` the blocks are quantised, which is faster on a CPU and less exact. A path that
        ends in .gguf gets a decoder's `steer` instead, as a control vector for llama.cpp.
        """
        path = output_path(path)
        if steer or path.suffix.lower() == ".gguf":
            raise InputError(
                "Only a control vector holds steering. It is a .gguf file, not int8, of a decoder "
                "from `attach`."
            )
        check_exportable(self._backbone, path)
        graph = self._on("cpu")._graph()
        return export_onnx(graph, self.concepts, path, int8, self.reads_pairs)

    @property
    @abstractmethod
    def concepts(self) -> list[str]:
        """The concepts' names, in column order."""

    @property
    @abstractmethod
    def cuts(self) -> list[int]:
        """After how many blocks an edit starts to act."""

    @abstractmethod
    def phrases(self, cut: int | None = None) -> dict[str, list[str]]:
        """The concepts that the user gave, each with the phrases that define it."""

    @property
    def name(self) -> str:
        """The original model's name."""
        return str(self._about["original"])

    @property
    def kind(self) -> str:
        """sentence_encoder, encoder, classifier, token_classifier, masked_lm or decoder."""
        return self._backbone.task.kind

    @property
    def reads_pairs(self) -> bool:
        """Whether it was fitted on pairs of texts."""
        return bool(self._about.get("pairs"))

    @property
    def exclusive_labels(self) -> bool:
        """Whether it is a classifier that gives a text just one of its labels."""
        return self._backbone.task.exclusive_labels

    @property
    def device(self) -> torch.device:
        return self._backbone.device

    @property
    def tokenizer(self) -> Any:
        return self._backbone.tokenizer

    def to(self, device: str | torch.device) -> Self:
        """Move this model to a device, and return it. Calls under way finish where they were."""
        self._move(pick_device(str(device)))
        return self

    def eval(self) -> Self:
        """For evaluators that call it. The model is never in training mode."""
        return self

    def encode(self, *arguments: Any, **options: Any) -> Any:
        """As `SentenceTransformer.encode`, with `attenuate`, `steer`, `multiply` and `cut`.

        With `output_value=None`, each text's features include its `concept_scores`. A classifier or
        a masked LM takes just texts and `batch_size`, and gives the mean of their final states.
        """
        return self._encode("encode", *arguments, **options)

    def encode_query(self, *arguments: Any, **options: Any) -> Any:
        return self._encode("encode_query", *arguments, **options)

    def encode_document(self, *arguments: Any, **options: Any) -> Any:
        return self._encode("encode_document", *arguments, **options)

    def edited(
        self,
        *,
        attenuate: Factors | None = None,
        multiply: Factors | None = None,
        steer: Factors | None = None,
        cut: int | None = None,
    ) -> EditedEncoder:
        """This encoder with an edit built in: a `SentenceTransformer` and LangChain `Embeddings`.

        It shares this model's memory, and stays as it is when this model changes.
        """
        edit = {"attenuate": attenuate, "multiply": multiply, "steer": steer, "cut": cut}
        if not isinstance(self._backbone.task, SentenceEncoder):
            title = self._backbone.task.title
            raise InputError(f"Only a sentence encoder can be handed on, and this is a {title}.")
        # MTEB caches results by a model's name, so it changes with the edit and with the weights.
        contents = self._contents(linked=False)
        digest = hashlib.sha256(repr((edit, contents.entries)).encode())
        for tensor in (*contents.original.parameters(), *contents.tensors.values()):
            digest.update(tensor.detach().cpu().numpy().tobytes())
        name = f"conceptlayers/edited-{digest.hexdigest()[:12]}"
        return EditedEncoder(self._on(self.device), edit, name)

    def predict(
        self,
        texts: str | Iterable[Text],
        *,
        attenuate: Factors | None = None,
        multiply: Factors | None = None,
        steer: Factors | None = None,
        cut: int | None = None,
        logits: bool = False,
        batch_size: int | None = None,
    ) -> pd.DataFrame:
        """A classifier's probabilities or logits: a row for each text, a column for each label.

        A token classifier has a row for each word, indexed by `text`, `word`, `start` and `end`.
        A text of which `attenuate` leaves nothing has no prediction, so its row is NaN.
        """
        edit = self._edit(attenuate, multiply, steer, cut)
        readout = edit.backbone.task.logits if logits else edit.backbone.task.output
        return predictions(edit, self._texts(texts), index_of(texts), readout, batch_size)

    @abstractmethod
    def generate(
        self, prompts: Prompts, *, steer: Factors | None = None, **options: Any
    ) -> list[str]:
        """A decoder's continuation of each prompt, which is a text or a list of chat messages.

        `batch_size` prompts run at once (32). All other options go to transformers' `generate`,
        such as `max_new_tokens` (64), `do_sample` or `streamer`.
        """

    @abstractmethod
    def steering(self, steer: Factors) -> AbstractContextManager[Any]:
        """Lend the transformers model to other code, steered until the `with` block ends."""

    @abstractmethod
    def concept_scores(
        self, texts: str | Iterable[Text], *, cut: int | None = None, batch_size: int | None = None
    ) -> pd.DataFrame:
        """A row for each text, a column for each concept."""

    @abstractmethod
    def word_scores(self, text: Text, *, cut: int | None = None) -> pd.DataFrame:
        """A row for each word, indexed by `word`, `start` and `end`; a column for each concept."""

    @abstractmethod
    def word_weights(self, text: Text, attenuate: Factors) -> "pd.Series[float]":
        """Which words an edit affects: each word's weight under `attenuate`, or else 1."""

    @abstractmethod
    def explain(self, text: Text, k: int = 5, *, cut: int | None = None) -> Explanation:
        """Up to `k` concepts that a text expresses, if any, and where it does."""

    def contributions(
        self,
        text: Text | Iterable[Text],
        head: Any = None,
        *,
        cut: int | None = None,
        logits: bool = False,
        batch_size: int | None = None,
    ) -> pd.DataFrame:
        """For each concept (row) and output (column): the output, less that without the concept.

        Given many texts, the rows are indexed by `text` and `concept`. `head` maps `encode`'s
        embeddings to (texts, outputs): a torch module, a function of arrays, or a scikit-learn
        classifier. A classifier needs none. Probabilities saturate, so `logits` often say more.
        """
        findings = self._findings(self._texts(text), cut)
        if not findings.texts:
            raise InputError("There are no texts.")
        unedited = self._edit()
        predictor = Predictor.of(unedited, head, findings.texts, logits)
        effects = contributions(findings, unedited, predictor.readout, batch_size)
        labels = predictor.columns
        if self._is_single(text):
            return pd.DataFrame(effects[0], findings.names, labels)
        keys = range(len(effects)) if index_of(text) is None else index_of(text)
        index = pd.MultiIndex.from_product([keys, findings.names], names=["text", "concept"])
        return pd.DataFrame(np.concatenate(effects), index, labels)

    def audit(
        self,
        texts: Iterable[Text],
        labels: Iterable[Any] | None = None,
        head: Any = None,
        *,
        by: Iterable[Any] | None = None,
        sentiment: Choice = False,
        batch_size: int | None = None,
    ) -> Audit:
        """What is in the texts, which concepts drive the predictions, and on which the model errs.

        `head` is as for `contributions`. With neither a head nor a classifier, the audit is an
        overview of the texts. `labels` are the true labels, as names or numbers: in a
        multi-label task, a list for each text or a table of 0 and 1. `by` and `sentiment` are as
        for `themes`.
        """
        listed = self._texts(texts)
        check_size(listed)
        groups = groups_of(texts, listed, by)
        if (judge := checked_model(sentiment)) and self.form != "attachment":
            raise InputError("Sentiment is read from passages, which only `attach` finds.")
        task = self._backbone.task
        predicted = None
        if head is not None or (task.labels and not task.answers_each_token):
            predicted = LabelledPredictions.of(self._edit(), head, listed, labels, batch_size)
        elif labels is not None:
            raise InputError("Labels are compared with predictions, so they need a head.")
        findings = self._findings(listed)
        return audit(findings, self.name, predicted, groups, judge, str(self.device), batch_size)

    def truncated(self, texts: str | Iterable[Text]) -> list[bool]:
        """For each text, whether `encode` and `predict` read only its start."""
        backbone = self._backbone
        longest = backbone.task.max_length
        prompted = map(backbone.prompted, self._texts(texts))
        return [len(ids) > longest for ids in backbone.token_ids(prompted, longest + 1)]

    def __getattr__(self, name: str) -> Any:
        if name in SentenceEncoder.settings and name in self._backbone.task.settings:
            return getattr(self._backbone.model, name)
        raise AttributeError(f"This ConceptModel has no attribute {name!r}.")

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in SentenceEncoder.settings:
            return super().__setattr__(name, value)
        self._backbone.task.check_setting(name, value)
        for backbone in (self._backbone, self._original):  # The second is what gets saved.
            setattr(backbone.model, name, value)

    def __sklearn_clone__(self) -> Self:
        """scikit-learn would otherwise copy all the weights for each fold."""
        return copy.copy(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r}, {len(self.concepts)} concepts)"

    # What each form supplies.

    @classmethod
    @abstractmethod
    def _restored(cls, folder: Folder, original: Backbone) -> Self:
        """The model that a folder holds, on its original."""

    @property
    @abstractmethod
    def _backbone(self) -> Backbone:
        """The model that runs."""

    @property
    def _original(self) -> Backbone:
        return self._backbone

    @abstractmethod
    def _contents(self, linked: bool) -> Contents:
        """What is saved of it."""

    @abstractmethod
    def _move(self, device: torch.device) -> None:
        """Replace its parts with copies on a device, which share memory if they were there."""

    @abstractmethod
    def _edit(
        self,
        attenuate: Factors | None = None,
        multiply: Factors | None = None,
        steer: Factors | None = None,
        cut: int | None = None,
    ) -> Edit:
        """Check an edit, and return the model with it built in."""

    @abstractmethod
    def _findings(self, texts: list[Text], cut: int | None = None) -> Findings:
        """What it finds in some texts."""

    @abstractmethod
    def _graph(self) -> Graph:
        """It as a function of tensors, for ONNX."""

    def _on(self, device: str | torch.device) -> Self:
        """A copy on a device. This model stays where it is, for the threads that use it."""
        return copy.copy(self).to(device)

    def _saver(self, link_original: bool | None) -> Callable[[Any], dict[str, Any]]:
        linked = self._linked if link_original is None else link_original
        if linked and not self._about.get("source"):
            raise InputError(
                "Only a model that `attach` loaded by its hub id, and that is no sentence encoder, "
                "can be saved without its original."
            )
        if linked and not self._linked:
            check_linkable(self._about["source"]["hub"], self._about["source"]["revision"])
        return partial(save, self._contents(linked), self._about, linked=linked)

    def _is_single(self, texts: object) -> bool:
        """Whether this is one text. A tuple of two is one pair only if the fit was on pairs."""
        is_one_pair = self.reads_pairs and isinstance(texts, tuple) and is_pair(texts)
        return isinstance(texts, str) or is_one_pair

    def _texts(self, texts: str | Iterable[Text]) -> list[Text]:
        return list(self._stream(texts))

    def _stream(self, texts: str | Iterable[Text]) -> Iterable[Text]:
        listed: Any = [texts] if self._is_single(texts) else texts
        return checked_texts(listed, self._backbone.task.reads_pairs)

    def _one(self, text: Text) -> Text:
        if not (isinstance(text, str) or (is_pair(text) and self._backbone.task.reads_pairs)):
            raise InputError(f"Expected one text, not a {type(text).__name__}.")
        return self._texts([text])[0]

    def _encode(
        self,
        method: str,
        inputs: Any = None,
        *arguments: Any,
        attenuate: Factors | None = None,
        multiply: Factors | None = None,
        steer: Factors | None = None,
        cut: int | None = None,
        **options: Any,
    ) -> Any:
        inputs = options.pop("sentences", inputs)
        texts = self._texts(inputs)
        model = self
        # sentence-transformers would move the model itself, under the other threads that use it.
        if isinstance(device := options.get("device"), int | str | torch.device):
            del options["device"]
            place = pick_device(f"cuda:{device}" if isinstance(device, int) else str(device))
            model = self if place == self.device else self._on(place)
        edit = model._edit(attenuate, multiply, steer, cut)
        task = edit.backbone.task

        def run(forward: Callable[[Inputs], Inputs], features: Inputs) -> Inputs:
            if options.get("output_value", "") is not None:
                return edit.run(forward, batch_of(edit, features))
            features, scores = edit.run_and_score(forward, batch_of(edit, features))
            return {**features, "concept_scores": scores}

        if isinstance(task, SentenceEncoder):
            encode = task.own_encode(method, partial(edited_features, edit), run)
            return encode(inputs if isinstance(inputs, str) else texts, *arguments, **options)
        if arguments or options.keys() - {"batch_size"}:
            raise InputError(
                f"A {task.title} takes none of sentence-transformers' options but batch_size."
            )
        if not texts:
            return np.empty((0, task.dimension), np.float32)
        embeddings = edit.outputs(task.embed, texts, options.get("batch_size"))
        return embeddings[0] if isinstance(inputs, str) else embeddings
