"""Paraphrases from a local instruction model: seeded, and cached on disk."""

import hashlib
import json
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import cached_assets_path
from transformers import AutoModelForCausalLM, AutoTokenizer, Cache

from conceptlayers.backbones.loading import quietly
from conceptlayers.errors import InputError
from conceptlayers.hardware import pick_device, seeded, uses_bfloat16
from conceptlayers.io.files import write_text

MAX_WORDS = 60
_REQUEST = 'Reword this, keeping the word "{word}": {sentence}'
_EXAMPLE = [
    {"role": "system", "content": "You reword sentences."},
    {
        "role": "user",
        "content": _REQUEST.format(word="bread", sentence="I went to the shop to buy bread."),
    },
    {"role": "assistant", "content": "I needed some bread, so I stopped at the store."},
]


class Paraphraser:
    def __init__(
        self,
        name: str = "HuggingFaceTB/SmolLM2-360M-Instruct",
        *,
        revision: str | None = None,
        samples: int = 8,
        seed: int = 0,
        device: str = "auto",
        cache: Path | None = None,
    ) -> None:
        """`cache` is a folder, by default in the Hugging Face cache. The model loads on a miss."""
        self.name, self.revision, self.samples, self.seed = name, revision, samples, seed
        self.device = pick_device(device)
        self.cache = cache or cached_assets_path("conceptlayers", "paraphrases")

    def __call__(self, sentence: str, word: str) -> list[str]:
        """Rewordings of a full sentence that were asked to keep `word`."""
        if (length := len(sentence.split())) > MAX_WORDS:
            raise InputError(
                f"The text has {length} words, and the paraphraser takes at most {MAX_WORDS}. "
                "Turn paraphrases off, or give your own."
            )
        request = {"role": "user", "content": _REQUEST.format(word=word, sentence=sentence)}
        chat = [*_EXAMPLE, request]
        identity = json.dumps([self.name, self.revision, self.samples, self.seed, chat])
        file = self.cache / f"{hashlib.sha256(identity.encode()).hexdigest()}.json"
        if not file.exists():
            write_text(file, json.dumps(self._sample(chat, sentence)))
        return list(json.loads(file.read_text(encoding="utf-8")))

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        dtype = torch.bfloat16 if uses_bfloat16(self.device, "auto") else torch.float32
        with quietly(self.name):
            tokenizer = AutoTokenizer.from_pretrained(self.name, revision=self.revision)
            model: Any = AutoModelForCausalLM.from_pretrained(
                self.name, revision=self.revision, dtype=dtype
            )
        return tokenizer, model.to(self.device)

    @torch.no_grad()
    def _sample(self, chat: list[dict[str, str]], sentence: str) -> list[str]:
        tokenizer, model = self._loaded
        prompt = tokenizer.apply_chat_template(
            chat, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )["input_ids"].to(self.device)
        # The prompt is most of the work, so it is read once and not once a sample.
        read = model.base_model(prompt[:, :-1], use_cache=True)
        # Versions of transformers differ in the name of the cache, here and in `generate`.
        name, memory = next(item for item in read.items() if isinstance(item[1], Cache))
        memory.batch_repeat_interleave(self.samples)
        prompts = prompt.repeat(self.samples, 1)
        with seeded(self.seed, self.device):
            output = model.generate(
                prompts,
                attention_mask=torch.ones_like(prompts),
                **{name: memory},
                do_sample=True,
                temperature=0.9,
                top_k=50,
                max_new_tokens=len(tokenizer(sentence)["input_ids"]) + 8,
            )
        finished = [row for row in output[:, prompt.shape[1] :] if tokenizer.eos_token_id in row]
        texts = (tokenizer.decode(row, skip_special_tokens=True).strip(' \n"') for row in finished)
        return list(dict.fromkeys(text for text in texts if "\n" not in text))
