"""`ConceptModel`: a model with named concepts, as its users meet it."""

import copy
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, Self

import pandas as pd
import torch

from conceptlayers.analysis.audit import Audit, audit, audited_predictor
from conceptlayers.analysis.contributions import Predictor, contribution_tables
from conceptlayers.analysis.explanation import Explanation
from conceptlayers.analysis.finding import score_texts, word_table, word_weights
from conceptlayers.analysis.predictions import predictions
from conceptlayers.attachment.control_vector import export_control_vector
from conceptlayers.attachment.generation import generate, lend
from conceptlayers.backbones.decoder import Prompts
from conceptlayers.backbones.sentence_encoder import SentenceEncoder
from conceptlayers.backbones.tasks import Inputs
from conceptlayers.backbones.texts import Text, checked_texts, is_pair, joined
from conceptlayers.concepts import revising
from conceptlayers.concepts.making import OwnConcepts, define
from conceptlayers.errors import InputError, check_positive
from conceptlayers.formats import hub, saving
from conceptlayers.formats.sentence_transformers import EditedEncoder
from conceptlayers.hardware import Precision, pick_device, uses_bfloat16
from conceptlayers.io.files import output_path
from conceptlayers.layer.attached import AttachedNetwork
from conceptlayers.layer.attachment import Attachment
from conceptlayers.layer.host import Host
from conceptlayers.layer.intervention import Factors
from conceptlayers.reading.space import MeaningSpace


class ConceptModel:
    """A model that can be read and edited by the names of concepts.

    Get one from `attach`, `conceptualize` or `from_pretrained`. These keywords recur:

    - `attenuate` maps concepts to factors: 0 removes one from the texts that express it, 1 changes
      nothing, and more stresses it. With the `paper` recipe it is `multiply`.
    - `steer` maps concepts to strengths: 1 moves a text towards one, whether or not it is there,
      and -1 away from it. It needs a model from `attach`.
    - `multiply` is the paper's intervention, which scales a concept on every token.
    - `cut` picks one of several layers. Without it, scores come from the deepest, and an
      intervention acts in each layer that has the concept.
    - `batch_size` texts run at once. Without it, a batch has a fixed number of tokens.

    A classifier also reads pairs of texts. One model serves many threads, and can be pickled.
    """

    def __init__(
        self, network: Host[Any], about: dict[str, Any], space: MeaningSpace | None = None
    ) -> None:
        self._network = network
        self._about = about
        self._space = space  # Only `add` needs it, and loads it if it is missing.
        self._linked = False

    @classmethod
    def from_pretrained(
        cls,
        folder: str | os.PathLike[str],
        *,
        revision: str | None = None,
        token: str | None = None,
        device: str = "auto",
        precision: Precision | None = None,
    ) -> Self:
        """Load a saved folder or, if there is none of that name, a model on the Hugging Face hub.

        `revision` is a branch, a tag or a commit there. `token` replaces that of `hf auth login`.

        A model runs in float32, and `precision="auto"` takes bf16 where it is native. An attached
        decoder keeps its checkpoint's dtype where that is fast, unless `precision="float32"`.
        """
        uses_bfloat16(pick_device(device), precision or "float32")  # This refuses either early.
        local = hub.download(folder, revision, token)
        saved = saving.load(local, device=device, precision=precision)
        model = cls(saved.network, saved.about)
        model._linked = saved.linked
        return model

    def save_pretrained(
        self, folder: str | os.PathLike[str], *, link_original: bool | None = None
    ) -> None:
        """Write a folder, atomically. It may replace a saved model, but nothing else.

        With `link_original`, the folder names the original's hub id and commit instead of holding
        a copy. A model that was loaded from such a folder is saved so by default.
        """
        saving.save(self._saved(link_original), output_path(folder))

    def push_to_hub(
        self,
        repo_id: str,
        *,
        private: bool = True,
        link_original: bool | None = None,
        commit_message: str | None = None,
        token: str | None = None,
    ) -> str:
        """Upload what `save_pretrained` writes, and return the commit, which is a `revision`.

        A new repository is `private` by default, as discovered names are phrases of your texts.
        """
        save = partial(saving.save, self._saved(link_original))
        return hub.upload(save, repo_id, private, commit_message, token)

    def export(
        self, path: str | os.PathLike[str], *, int8: bool = False, steer: Factors | None = None
    ) -> dict[str, float]:
        """Write ONNX, and return each output's largest difference from ours on trial texts.

        With `int8` the blocks are quantised, which is faster on a CPU and less exact. A path that
        ends in .gguf gets a decoder's `steer` instead, as a control vector for llama.cpp.
        """
        from conceptlayers.formats.onnx import export_onnx

        path = output_path(path)
        if path.suffix.lower() == ".gguf" and not int8:
            export_control_vector(self._attached("export a control vector"), path, steer)
            return {}
        if steer:
            raise InputError("Only a control vector holds steering. It is a .gguf file, not int8.")
        return export_onnx(self._network, path, int8, self._about.get("pairs", False))

    @property
    def concepts(self) -> list[str]:
        """The deepest layer's concepts, in column order."""
        return self._network.names()

    @property
    def cuts(self) -> list[int]:
        """After how many blocks each Concept Layer lies."""
        return self._network.cuts

    @property
    def fidelity(self) -> dict[str, float]:
        """What the fit measured on held-out texts: closeness to the original, or `coverage`."""
        return dict(self._about.get("fidelity", {}))

    @property
    def device(self) -> torch.device:
        return self._network.backbone.device

    @property
    def tokenizer(self) -> Any:
        return self._network.backbone.tokenizer

    def to(self, device: str | torch.device) -> Self:
        """Move this model to a device, and return it."""
        self._network.to(pick_device(str(device)))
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
        return EditedEncoder(self._network, edit)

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
        """
        network = self._network
        edits = network.edits(attenuate, multiply, steer, cut)
        readout = network.task.logits if logits else network.task.output
        return predictions(network, self._texts(texts), _index(texts), readout, edits, batch_size)

    def generate(
        self, prompts: Prompts, *, steer: Factors | None = None, **options: Any
    ) -> list[str]:
        """A decoder's continuation of each prompt, which is a text or a list of chat messages.

        `batch_size` prompts run at once (32). All other options go to transformers' `generate`,
        such as `max_new_tokens` (64), `do_sample` or `streamer`.
        """
        return generate(self._network, prompts, steer, **options)

    def steering(self, steer: Factors) -> AbstractContextManager[Any]:
        """Lend the transformers model to other code, steered until the `with` block ends."""
        return lend(self._network, steer)

    def concept_scores(
        self, texts: str | Iterable[Text], *, cut: int | None = None, batch_size: int | None = None
    ) -> pd.DataFrame:
        """A row for each text, a column for each concept.

        After `attach`, a score is a cosine, and 0.3 is a clear sign. After `conceptualize` it is in
        standard deviations above the fitted texts or, with the `paper` recipe, a cosine.
        """
        network = self._network
        prompted = [network.backbone.prompted(text) for text in self._texts(texts)]
        scores = network.scores(prompted, cut, batch_size)
        return pd.DataFrame(scores, _index(texts), network.names(cut))

    def word_scores(self, text: Text, *, cut: int | None = None) -> pd.DataFrame:
        """A row for each word, indexed by `word`, `start` and `end`; a column for each concept."""
        return word_table(self._network, self._one(text), cut)

    def word_weights(self, text: Text, attenuate: Factors) -> "pd.Series[float]":
        """Which words an edit affects: each word's weight under `attenuate`, or else 1."""
        return word_weights(self._attached("show the weights of words"), self._one(text), attenuate)

    def explain(self, text: Text, k: int = 5, *, cut: int | None = None) -> Explanation:
        """Up to `k` concepts that a text expresses, if any, and the words behind each."""
        check_positive(k=k)
        text = self._one(text)
        ((_, scored),) = score_texts(self._network, [text], cut)
        (truncated,) = self.truncated([text])
        return Explanation(joined(text), scored.findings(k), truncated, scored.words is not None)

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
        predictor = Predictor.of(self._network.task, head, logits)
        self._network.check_removable()
        tables = contribution_tables(self._network, self._texts(text), predictor, cut, batch_size)
        if not tables:
            raise InputError("There are no texts.")
        if self._is_single(text):
            return tables[0]
        keys = range(len(tables)) if _index(text) is None else _index(text)
        return pd.concat(tables, keys=keys, names=["text", "concept"])

    def audit(
        self,
        texts: Iterable[Text],
        labels: Iterable[Any] | None = None,
        head: Any = None,
        *,
        batch_size: int | None = None,
    ) -> Audit:
        """What is in the texts, which concepts drive the predictions, and on which the model errs.

        `head` is as for `contributions`. With neither a head nor a classifier, the audit is an
        overview of the texts. `labels` are the names or the numbers of the right answers.
        """
        predictor = audited_predictor(self._network, head, has_labels=labels is not None)
        name = self._about["original"]
        return audit(self._network, name, self._texts(texts), labels, predictor, batch_size)

    def add(self, concepts: OwnConcepts, texts: Iterable[Text] | None = None) -> Self:
        """Add concepts, in the forms that `attach` takes, and return this model.

        With `texts` like those of the fit, a concept finds its place among them, and scores better.
        """
        network = self._attached("add concepts")
        attachment = network.attachment
        definitions = define(concepts)
        revising.check_new(attachment, definitions)
        self._space = self._space or MeaningSpace.of(network.backbone, attachment.setup.encoder)
        return self._revised(
            revising.added(attachment, network.backbone, self._space, definitions, texts)
        )

    def drop(self, names: str | Iterable[str]) -> Self:
        """Remove concepts from the model, and return it."""
        return self._revised(revising.dropped(self._attached("drop concepts").attachment, names))

    def rename(self, names: Mapping[str, str]) -> Self:
        """Give concepts new names, which change nothing else, and return this model."""
        return self._revised(revising.renamed(self._attached("rename concepts").attachment, names))

    def truncated(self, texts: str | Iterable[Text]) -> list[bool]:
        """For each text, whether the model reads only its start."""
        backbone = self._network.backbone
        longest = backbone.task.max_length
        prompted = map(backbone.prompted, self._texts(texts))
        return [len(ids) > longest for ids in backbone.token_ids(prompted, longest + 1)]

    def __getattr__(self, name: str) -> Any:
        if name in SentenceEncoder.settings and name in self._network.task.settings:
            return getattr(self._network.task.model, name)
        raise AttributeError(f"This ConceptModel has no attribute {name!r}.")

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in SentenceEncoder.settings:
            return super().__setattr__(name, value)
        self._network.task.check_setting(name, value)
        # The original is what gets saved, with its settings.
        for backbone in (self._network.backbone, self._network.original):
            setattr(backbone.model, name, value)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_space": None}

    def __sklearn_clone__(self) -> Self:
        """scikit-learn would otherwise copy all the weights for each fold."""
        return copy.copy(self)

    def __repr__(self) -> str:
        layers = [f"{len(self._network.names(cut))} concepts at cut {cut}" for cut in self.cuts]
        return f"ConceptModel({self._about['original']!r}, {', '.join(layers)})"

    def _saved(self, link_original: bool | None) -> saving.Saved:
        linked = self._linked if link_original is None else link_original
        return saving.Saved(self._network, self._about, linked)

    def _is_single(self, texts: object) -> bool:
        """Whether this is one text. A tuple of two is one pair only if the fit was on pairs."""
        fitted_on_pairs = self._about.get("pairs", False)
        return isinstance(texts, str) or (
            fitted_on_pairs and isinstance(texts, tuple) and is_pair(texts)
        )

    def _texts(self, texts: str | Iterable[Text]) -> list[Text]:
        listed: Any = [texts] if self._is_single(texts) else texts
        return list(checked_texts(listed, self._network.task.reads_pairs))

    def _one(self, text: Text) -> Text:
        if not (isinstance(text, str) or (is_pair(text) and self._network.task.reads_pairs)):
            raise InputError(f"Expected one text, not a {type(text).__name__}.")
        return self._texts([text])[0]

    def _attached(self, purpose: str) -> AttachedNetwork:
        if not isinstance(self._network, AttachedNetwork):
            raise InputError(
                f"Only a model from `attach` can {purpose}, and this has a bottleneck."
            )
        return self._network

    def _revised(self, attachment: Attachment) -> Self:
        """Swap in other concepts at once, so that another thread sees the old or the new."""
        self._network = AttachedNetwork(self._network.backbone, self.cuts[0], attachment)
        return self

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
        network = self._network
        inputs = options.pop("sentences", inputs)
        texts = self._texts(inputs)
        if isinstance(options.get("device"), str | torch.device):
            self.to(options["device"])
        edits = network.edits(attenuate, multiply, steer, cut)

        def with_layers(forward: Callable[[Inputs], Inputs], features: Inputs) -> Inputs:
            batch = network.backbone.batch_of(features)
            if options.get("output_value", "") is not None:
                return network.run(forward, batch, edits)
            features, reading = network.run_and_read(forward, batch, edits, cut)
            return {**features, "concept_scores": reading.scores}

        if encode := network.task.own_encode(method, with_layers):
            return encode(inputs if isinstance(inputs, str) else texts, *arguments, **options)
        if arguments or options.keys() - {"batch_size"}:
            title = network.task.title
            raise InputError(
                f"A {title} takes none of sentence-transformers' options but batch_size."
            )
        embeddings = network.embeddings(texts, edits, options.get("batch_size"))
        return embeddings[0] if isinstance(inputs, str) else embeddings


def _index(texts: object) -> Any:
    return texts.index if isinstance(texts, pd.Series) else None
