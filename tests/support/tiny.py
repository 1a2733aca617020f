"""Tiny models with random weights, for families whose real ones are large or out of reach."""

import re
import tempfile
from functools import cache

import tokenizers
import torch
import transformers
from samples import ROOT, demo_rows
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Normalize, Pooling, Transformer

from conceptlayers import attach, conceptualize
from conceptlayers.words import STOP_WORDS

SIZES = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "vocab_size": 30522}
SMALL = {"vocab_size": 1500, "intermediate_size": 32, "max_position_embeddings": 128}
DECODER = SMALL | {"num_key_value_heads": 2, "head_dim": 16, "bos_token_id": 1, "eos_token_id": 2}
ENCODER = ROOT / "tests/formats/1/model/original"  # to borrow
NAMES = ["price", "food", "music"]
TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}<turn>{{ m.role }}\n{{ m.content | trim }}</s>\n"
    "{% endfor %}{% if add_generation_prompt %}<turn>assistant\n"
    "{% if enable_thinking is false %}no thoughts\n{% endif %}{% endif %}"
)


def untrained(kind, head, **sizes):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **SIZES | {"pad_token_id": 0} | sizes)
    config.initializer_range = 0.3
    return getattr(transformers, f"AutoModel{head}").from_config(config).eval()


def with_images(kind, vision, **sizes):
    """A decoder inside a model that reads images too."""
    torch.manual_seed(0)
    text = SIZES | DECODER | {"pad_token_id": 0, "initializer_range": 0.3} | sizes
    config = transformers.AutoConfig.for_model(kind, text_config=text, vision_config=vision)
    config.initializer_range = 0.3
    return transformers.AutoModelForImageTextToText.from_config(config).eval()


@cache
def texts():
    return demo_rows("restaurant_aspects").text.tolist()[::4]


def word_pieces():
    """A tokenizer like BERT's, which knows the words of `texts`."""
    words = re.findall(r"\w+|\S", " ".join([*texts(), *NAMES, "query passage : window"]).lower())
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(words))]
    numbered = {word: number for number, word in enumerate(vocabulary)}
    return transformers.BertTokenizer(vocab=numbered, model_max_length=100)


def byte_pairs(markers="<s> $A", **options):
    """A tokenizer like Llama 3's: it adds a start marker, and pads on the left."""
    backend = tokenizers.Tokenizer.from_str(_trained_byte_pairs())
    backend.post_processor = tokenizers.processors.TemplateProcessing(
        markers, special_tokens=[("<s>", 1), ("</s>", 2)]
    )
    special = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>"}
    options = special | {"padding_side": "left", "model_max_length": 128} | options
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **options)


@cache
def _trained_byte_pairs():
    backend = tokenizers.ByteLevelBPETokenizer()
    special = ["<pad>", "<s>", "</s>", "<turn>"]
    english = [" ".join([*sorted(STOP_WORDS["english"]), *NAMES])] * 2  # so that it knows English
    backend.train_from_iterator(
        texts() + english, 1500, show_progress=False, special_tokens=special
    )
    return backend.to_str()


def saved(model, tokenizer, folder):
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def sentence_encoder(model, tokenizer, pooling="mean", include_prompt=True, **options):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        first = Transformer(saved(model, tokenizer, folder))
    modules = [first, Pooling(32, pooling, include_prompt=include_prompt), Normalize()]
    return SentenceTransformer(modules=modules, device="cpu", **options)


def cross_encoder(model, tokenizer, **options):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        return CrossEncoder(saved(model, tokenizer, folder), device="cpu", **options)


def attached(model, tokenizer=None, **options):
    """An untrained encoder can learn nothing from a judge, so none is asked."""
    is_encoder = isinstance(model, SentenceTransformer)
    options = {"encoder": None if is_encoder else ENCODER, "device": "cpu"} | options
    return attach(model, texts(), NAMES, tokenizer=tokenizer, judge=False, **options)


def welded(model, tokenizer=None, **options):
    """The paper's recipe makes no vectors for general topics, and so is the quicker."""
    options = {"weld_tokens": 100, "recipe": "paper", "device": "cpu"} | options
    return conceptualize(model, texts(), NAMES, tokenizer=tokenizer, precision="float32", **options)
