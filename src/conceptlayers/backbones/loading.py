"""From a hub id, a folder or a model object to a backbone. No remote code is run."""

import copy
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from safetensors import SafetensorError
from sentence_transformers import CrossEncoder, SentenceTransformer
from transformers import AutoTokenizer, Pipeline, PreTrainedModel
from transformers.utils import logging
from transformers.utils.hub import cached_file

from conceptlayers.backbones import adapters, checks
from conceptlayers.backbones.backbone import Backbone
from conceptlayers.backbones.decoder import Decoder
from conceptlayers.backbones.repositories import Repository
from conceptlayers.backbones.rules import Rules
from conceptlayers.backbones.sentence_encoder import SentenceEncoder
from conceptlayers.backbones.tasks import (
    Classifier,
    MaskedLanguageModel,
    PromptedCrossEncoder,
    Task,
    TokenClassifier,
)
from conceptlayers.errors import InputError, first_line
from conceptlayers.hardware import Precision, is_fast, pick_device, uses_bfloat16
from conceptlayers.io.files import read_whole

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
# It loads a decoder whose text model lies inside one that reads images too, such as Gemma 3's.
_WITH_IMAGES: Any = transformers.AutoModelForImageTextToText
_GENERATIVE_RERANKER = "CrossEncoder that has no classification head"
_SUPPORTED = "an encoder, a classifier of texts, pairs or tokens, a masked LM or a decoder"


def load_backbone(
    source: Any, *, precision: Precision = "auto", rules: Rules | None = None, **options: Any
) -> Backbone:
    """A frozen float32 model whose blocks can be reached. The other options are `load_task`'s."""
    task = load_task(source, rules=rules, **options)
    with quietly(source):
        backbone = Backbone(task, precision).eval()
        if rules is None:
            checks.check_outputs(backbone)
            if isinstance(task, SentenceEncoder):  # Its library, as just checked, adds no prefix.
                task.assume_prompt()
    return backbone


def load_task(
    source: Any,
    *,
    kind: str | None = None,
    tokenizer: Any = None,
    revision: str | None = None,
    device: str = "auto",
    safetensors_only: bool = False,
    keep_dtype: bool = False,
    token: str | None = None,
    rules: Rules | None = None,
) -> Task:
    """A frozen float32 model. An object is copied, so that the caller's never changes.

    A named model is loaded as its config says, or else as the `kind` that is asked for. A name
    that a saved model gave is loaded with `safetensors_only`, so that nothing is unpickled.
    With `keep_dtype`, a decoder stays in its checkpoint's dtype if the device is fast at it.
    A saved model brings its `rules`, and isn't checked again.
    """
    place = pick_device(device)
    with quietly(source):
        if isinstance(source, str | os.PathLike):
            repository = _repository(source, revision, token)
            task = _named(repository, kind, safetensors_only, is_saved=rules is not None)
        else:
            task = _copied(_wrapped(source, tokenizer))
    task.rules = rules or task.rules
    # Where a folder has no tokenizer, transformers makes one that knows no word.
    if len(task.tokenizer) <= len(task.tokenizer.all_special_ids):
        raise InputError("The model has no tokenizer files. Save its tokenizer into its folder.")
    if isinstance(task, SentenceEncoder):
        task.fit_length()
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
    repository = _repository(source)
    with quietly(source):
        return _task_of_name(repository, repository.config()).kind


def has_concepts(source: str | os.PathLike[str]) -> bool:
    """Whether a hub id or a folder holds a saved model with concepts, and not a plain one."""
    repository = _repository(source)
    with quietly(source):
        return read_whole(Path(repository.name), repository.has_concepts)


def name_of(source: Any, backbone: Backbone) -> str:
    """A model's hub id, or its folder's last name: the rest of that path is nobody's business."""
    named = isinstance(source, str | os.PathLike)
    name: str = os.fspath(source) if named else backbone.task.transformer.name_or_path
    folder = Path(name).expanduser()
    # An object's folder may be gone by now, so a hub id is known by the hub's cache.
    is_hub_id = not folder.is_dir() and _is_cached(name)
    return name if is_hub_id else (name and folder.resolve().name) or "a model"


def hub_source(source: Any, backbone: Backbone) -> dict[str, str] | None:
    """The id and the commit of a model that came from the hub, if these alone determine it."""
    if not isinstance(source, str) or Path(source).expanduser().is_dir() or backbone.task.settings:
        return None
    return {"hub": source, "revision": cached_revision(source)}


def cached_revision(hub_id: str) -> str:
    """The commit of a model that was loaded from the hub. The cache names its folder so."""
    return Path(cached_file(hub_id, "config.json", local_files_only=True) or "").parent.name


def _is_cached(name: str) -> bool:
    try:
        return isinstance(try_to_load_from_cache(name, "config.json"), str)
    except ValueError:  # It is no valid id.
        return False


def _repository(
    source: str | os.PathLike[str], revision: str | None = None, token: str | None = None
) -> Repository:
    name = os.path.expanduser(source)  # noqa: PTH111 - A hub id is no path.
    return Repository(name, revision, token)


def _named(
    repository: Repository, kind: str | None, safetensors_only: bool, is_saved: bool
) -> Task:
    name, options = repository.name, repository.options
    config = repository.config()
    task = TASKS[kind] if kind else _task_of_name(repository, config)
    loader = _loader(task, config)
    if not is_saved:
        _check_family(repository.family())
        checks.check_own_code(name, config, loader)
    weights = {"use_safetensors": True} if safetensors_only else {}
    if _WINDOWS:  # It can't replace a mapped file, so a model couldn't be saved where it came from.
        weights["disable_mmap"] = True
    if task is SentenceEncoder:
        encoder = SentenceEncoder(
            SentenceTransformer(name, device="cpu", model_kwargs=weights, **options)
        )
        checks.check_loaded(name, encoder.transformer)
        # A bare checkpoint gets mean pooling too, but was never trained for it.
        encoder.embeds_sentences = bool(kind or repository.family())
        return encoder
    if task is Classifier and repository.family() == "CrossEncoder":
        reranker = CrossEncoder(name, device="cpu", model_kwargs=weights, **options)
        checks.check_loaded(name, reranker.model)
        return _cross_encoder(reranker)
    lacks_head = InputError(f"The model {name!r} has no {task.kind.replace('_lm', '-LM')} head.")
    if type(config) not in loader._model_mapping:
        raise lacks_head
    model, report = loader.from_pretrained(
        name,
        dtype="auto" if task.generates else torch.float32,
        output_loading_info=True,
        **options,
        **weights,
    )
    if report["missing_keys"]:  # They would be random.
        raise lacks_head
    return task(model, AutoTokenizer.from_pretrained(name, **options))


def _loader(task: type[Task], config: Any) -> Any:
    """The transformers class that loads a task's model."""
    loader = _LOADERS.get(task, _LOADERS[Task])
    is_nested = task is Decoder and type(config) not in loader._model_mapping
    return _WITH_IMAGES if is_nested else loader


def _task_of_name(repository: Repository, config: Any) -> type[Task]:
    family = repository.family()
    _check_family(family)
    architecture = (config.architectures or [""])[0]
    task = _task_of_class(architecture, config)
    if family == "CrossEncoder":
        return Classifier if task is Classifier else _refuse(_GENERATIVE_RERANKER)
    # Some sentence encoders still name the model that they were trained from.
    if task is Task or not architecture or (family and task is not Classifier):
        return SentenceEncoder  # With mean pooling, unless it names another.
    if task is None:
        checks.check_own_code(repository.name, config, _LOADERS[Task])
    return task or _refuse(architecture)


def _check_family(family: str | None) -> None:
    """Any other would load as a `SentenceTransformer` too, with a pooling that isn't its own."""
    if family not in (None, "SentenceTransformer", "CrossEncoder"):
        _refuse(str(family))


def _task_of_class(architecture: str, config: Any) -> type[Task] | None:
    loaders: list[tuple[type[Task], Any]] = [*_LOADERS.items(), (Decoder, _WITH_IMAGES)]
    for task, loader in loaders:
        classes = loader._model_mapping.get(type(config), ())
        classes = classes if isinstance(classes, tuple) else (classes,)
        if any(known.__name__ == architecture for known in classes):
            return task
    return None


def _wrapped(model: Any, tokenizer: Any) -> Task:
    if type(model).__module__.startswith("conceptlayers."):
        raise InputError("This model has concepts already. Give its original, or use `add`.")
    if isinstance(model, Pipeline):
        tokenizer = tokenizer or model.tokenizer
        model = model.model
    if isinstance(model, torch.nn.Module):
        checks.check_in_memory(model)
    if isinstance(model, SentenceTransformer):
        encoder = SentenceEncoder(model)
        # Up to here, the length may be sentence-transformers' own choice, which `fit_length` mends.
        if encoder.max_length > getattr(encoder.base.config, "max_position_embeddings", 0):
            encoder.check_setting("max_seq_length", encoder.max_length)
        return encoder
    if isinstance(model, CrossEncoder):
        return _cross_encoder(model)
    if adapters.is_adapted(model):
        model = adapters.without_wrapper(model)
    if not isinstance(model, PreTrainedModel):
        raise InputError(f"Expected {_SUPPORTED}, or its name, not a {type(model).__name__}.")
    # A user's subclass has the task of the class that it extends.
    tasks = (_task_of_class(parent.__name__, model.config) for parent in type(model).__mro__)
    task = next(filter(None, tasks), None) or _refuse(type(model).__name__)
    if not (tokenizer is None or callable(tokenizer)):
        raise InputError(f"`tokenizer` must be a tokenizer, not a {type(tokenizer).__name__}.")
    if tokenizer is None and not model.name_or_path:
        raise InputError("This model has no name to find its tokenizer by: pass tokenizer=.")
    if tokenizer is None:
        tokenizer = AutoTokenizer.from_pretrained(model.name_or_path, trust_remote_code=False)
    return task(model, tokenizer)


def _cross_encoder(model: Any) -> Task:
    first = model[0]
    if len(model) > 1 or first.transformer_task != "sequence-classification":
        _refuse(_GENERATIVE_RERANKER)
    if "message" in first.modality_config:
        _refuse("CrossEncoder that puts its pairs into a chat template")
    if any(model.prompts.values()):
        return PromptedCrossEncoder(model)
    return Classifier(model.model, model.tokenizer)


def _copied(task: Task) -> Task:
    """A plain copy of a user's model: one set of weights, which may go to any device."""
    task = copy.deepcopy(task)
    adapters.merge_adapters(task)
    vars(task.transformer).pop("hf_device_map", None)
    return task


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
