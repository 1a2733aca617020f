"""From a hub id, a folder or a model object to a backbone. No remote code is run."""

import copy
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.util import is_sentence_transformer_model, load_file_path
from transformers import AutoConfig, AutoTokenizer, Pipeline, PreTrainedModel
from transformers.utils import logging
from transformers.utils.hub import cached_file

from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.decoder import Decoder
from conceptlayers.backbones.sentence_encoder import SentenceEncoder
from conceptlayers.backbones.tasks import Classifier, MaskedLanguageModel, Task, TokenClassifier
from conceptlayers.errors import InputError, first_line
from conceptlayers.hardware import Precision, is_fast, pick_device, uses_bfloat16

_WINDOWS = os.name == "nt"

# Each task with a head, by the transformers class that loads it.
_LOADERS: dict[type[Task], Any] = {
    Classifier: transformers.AutoModelForSequenceClassification,
    TokenClassifier: transformers.AutoModelForTokenClassification,
    MaskedLanguageModel: transformers.AutoModelForMaskedLM,
    Decoder: transformers.AutoModelForCausalLM,
    Task: transformers.AutoModel,
}
TASKS = {task.kind: task for task in _LOADERS} | {SentenceEncoder.kind: SentenceEncoder}
_SUPPORTED = "an encoder, a classifier of texts, pairs or tokens, a masked LM or a decoder"


def load_backbone(
    source: Any,
    *,
    kind: str | None = None,
    tokenizer: Any = None,
    revision: str | None = None,
    device: str = "auto",
    precision: Precision = "auto",
    safetensors_only: bool = False,
    keep_dtype: bool = False,
) -> Backbone:
    """A frozen float32 model whose blocks can be reached. The arguments are `load_task`'s."""
    task = load_task(
        source,
        kind=kind,
        tokenizer=tokenizer,
        revision=revision,
        device=device,
        safetensors_only=safetensors_only,
        keep_dtype=keep_dtype,
    )
    with quietly(source):
        return Backbone(task, precision).eval()


def load_task(
    source: Any,
    *,
    kind: str | None = None,
    tokenizer: Any = None,
    revision: str | None = None,
    device: str = "auto",
    safetensors_only: bool = False,
    keep_dtype: bool = False,
) -> Task:
    """A frozen float32 model. An object is copied, so that the caller's never changes.

    A named model is loaded as its config says, or else as the `kind` that is asked for. A name
    that a saved model gave is loaded with `safetensors_only`, so that nothing is unpickled.
    With `keep_dtype`, a decoder stays in its checkpoint's dtype if the device is fast at it.
    """
    place = pick_device(device)
    with quietly(source):
        if isinstance(source, str | os.PathLike):
            name = os.path.expanduser(source)  # noqa: PTH111 - A hub id is no path.
            task = _named(name, revision, kind, safetensors_only)
        else:
            task = copy.deepcopy(_wrapped(source, tokenizer))
    # Where a folder has no tokenizer, transformers makes one that knows no word.
    if len(task.tokenizer) <= len(task.tokenizer.all_special_ids):
        raise InputError("The model has no tokenizer files. Save its tokenizer into its folder.")
    if isinstance(task, SentenceEncoder):
        task.fit_length()
    task.tokenizer.padding_side = "right"
    if not (keep_dtype and task.generates and is_fast(task.base.dtype, place)):
        task.float()
    task.freeze()
    return task.to(place)


def check_loadable(source: Any, device: str, precision: Precision = "float32") -> None:
    """Refuse what can be told before any weights are fetched, or any texts are read."""
    uses_bfloat16(pick_device(device), precision)
    if isinstance(source, str | os.PathLike):
        kind_of(source)


def kind_of(source: str | os.PathLike[str]) -> str:
    """The kind of model that a hub id or a folder holds, by its config alone."""
    name = os.path.expanduser(source)  # noqa: PTH111 - A hub id is no path.
    with quietly(source):
        return _task_of_name(name, None, _config(name, None)).kind


def has_concepts(source: str | os.PathLike[str]) -> bool:
    """Whether a hub id or a folder holds a saved model with concepts, and not a plain one."""
    name = os.path.expanduser(source)  # noqa: PTH111 - A hub id is no path.
    with quietly(source):
        if load_file_path(name, "config.json"):  # This one is found in the cache even offline.
            return False
        return load_file_path(name, "conceptlayers.json") is not None


def name_of(source: Any, backbone: Backbone) -> str:
    """A model's hub id, or its folder's last name: the rest of that path is nobody's business."""
    named = isinstance(source, str | os.PathLike)
    name: str = os.fspath(source) if named else backbone.base.name_or_path
    folder = Path(name).expanduser()
    return folder.resolve().name if name and folder.is_dir() else name or "a model"


def hub_source(source: Any, backbone: Backbone) -> dict[str, str] | None:
    """The id and the commit of a model that came from the hub, if these alone determine it."""
    if not isinstance(source, str) or Path(source).expanduser().is_dir() or backbone.task.settings:
        return None
    return {"hub": source, "revision": cached_revision(source)}


def cached_revision(hub_id: str) -> str:
    """The commit of a model that was loaded from the hub. The cache names its folder so."""
    return Path(cached_file(hub_id, "config.json", local_files_only=True) or "").parent.name


def _config(name: str, revision: str | None) -> Any:
    try:
        return AutoConfig.from_pretrained(name, revision=revision, trust_remote_code=False)
    except ValueError:  # This is the error where there is no config.json.
        if has_concepts(name):
            raise InputError(
                f"{name} is a saved model with concepts. Load it with "
                "ConceptModel.from_pretrained, or name its folder original/ to start again."
            ) from None
        raise


def _named(name: str, revision: str | None, kind: str | None, safetensors_only: bool) -> Task:
    options: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
    config = _config(name, revision)
    task = TASKS[kind] if kind else _task_of_name(name, revision, config)
    weights = {"use_safetensors": True} if safetensors_only else {}
    if _WINDOWS:  # It can't replace a mapped file, so a model couldn't be saved where it came from.
        weights["disable_mmap"] = True
    if task is SentenceEncoder:
        encoder = SentenceEncoder(
            SentenceTransformer(name, device="cpu", model_kwargs=weights, **options)
        )
        # A bare checkpoint gets mean pooling too, but was never trained for it.
        encoder.embeds_sentences = bool(kind) or is_sentence_transformer_model(
            name, revision=revision
        )
        return encoder
    lacks_head = InputError(f"The model {name!r} has no {task.kind.replace('_lm', '-LM')} head.")
    if type(config) not in _LOADERS[task]._model_mapping:
        raise lacks_head
    model, report = _LOADERS[task].from_pretrained(
        name,
        dtype="auto" if task.generates else torch.float32,
        output_loading_info=True,
        **options,
        **weights,
    )
    if report["missing_keys"]:  # They would be random.
        raise lacks_head
    return task(model, AutoTokenizer.from_pretrained(name, **options))


def _task_of_name(name: str, revision: str | None, config: Any) -> type[Task]:
    architecture = (config.architectures or [""])[0]
    task = _task_of_class(architecture, config)
    if task is Task or not architecture:
        return SentenceEncoder  # With mean pooling, unless it names another.
    # Some sentence encoders still name the model that they were trained from.
    if task is not Classifier and is_sentence_transformer_model(name, revision=revision):
        return SentenceEncoder
    return task or _refuse(architecture)


def _task_of_class(architecture: str, config: Any) -> type[Task] | None:
    for task, loader in _LOADERS.items():
        classes = loader._model_mapping.get(type(config), ())
        classes = classes if isinstance(classes, tuple) else (classes,)
        if any(known.__name__ == architecture for known in classes):
            return task
    return None


def _wrapped(model: Any, tokenizer: Any) -> Task:
    if type(model).__module__.startswith("conceptlayers."):
        raise InputError("This model has concepts already. Give its original, or use `add`.")
    if isinstance(model, SentenceTransformer):
        encoder = SentenceEncoder(model)
        # Up to here, the length may be sentence-transformers' own choice, which `fit_length` mends.
        if encoder.max_length > getattr(encoder.base.config, "max_position_embeddings", 0):
            encoder.check_setting("max_seq_length", encoder.max_length)
        return encoder
    if isinstance(model, Pipeline | CrossEncoder):
        tokenizer = tokenizer or model.tokenizer
        model = model.model
    if not isinstance(model, PreTrainedModel):
        raise InputError(f"Expected {_SUPPORTED}, or its name, not a {type(model).__name__}.")
    # A user's subclass has the task of the class that it extends.
    tasks = (_task_of_class(parent.__name__, model.config) for parent in type(model).__mro__)
    task = next(filter(None, tasks), None) or _refuse(type(model).__name__)
    if not (tokenizer is None or callable(tokenizer)):
        raise InputError(f"`tokenizer` must be a tokenizer, not a {type(tokenizer).__name__}.")
    if tokenizer is None and not model.name_or_path:
        raise InputError("This model has no name to find its tokenizer by: pass tokenizer=.")
    return task(model, tokenizer or AutoTokenizer.from_pretrained(model.name_or_path))


def _refuse(architecture: str) -> type[Task]:
    raise InputError(f"Can't give concepts to a {architecture}. Give {_SUPPORTED}.")


@contextmanager
def quietly(source: Any) -> Iterator[None]:
    """Load without reports of unused heads, which are normal, and with errors of one line."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, SafetensorError) as error:
        name = source if isinstance(source, str | os.PathLike) else type(source).__name__
        raise InputError(f"Can't load the model {str(name)!r}: {first_line(error)}") from None
    finally:
        logging.set_verbosity(verbosity)
