"""Tiny models with random weights, for families whose real ones are large or out of reach."""

import torch
import transformers

SIZES = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "vocab_size": 30522}


def untrained(kind, head, **sizes):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **SIZES | sizes, pad_token_id=0)
    config.initializer_range = 0.3
    return getattr(transformers, f"AutoModel{head}").from_config(config).eval()
