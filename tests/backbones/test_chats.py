"""What a chat model is given to continue. The oracle is its tokenizer's own template."""

import pytest
import tiny
from tiny import DECODER, byte_pairs, untrained

from conceptlayers import InputError

ASKED = [{"role": "user", "content": "How was the food?"}]
BEGUN = [*ASKED, {"role": "assistant", "content": "The food was"}]
GREEDY = {"max_new_tokens": 4, "do_sample": False}


@pytest.fixture(scope="module")
def model():
    """Its config asks for several samples, as some on the hub do."""
    theirs = untrained("llama", "ForCausalLM", **DECODER)
    theirs.generation_config.update(do_sample=True, num_return_sequences=3)
    return tiny.attached(theirs, byte_pairs(chat_template=tiny.TEMPLATE))


def read_by(model, prompt, **options):
    """The ids of the model's first pass."""
    passes = []
    table = model._backbone.base.get_input_embeddings()
    with table.register_forward_pre_hook(lambda _, given: passes.append(given[0])):
        model.generate(prompt, **GREEDY, **options)
    return passes[0][0].tolist()


@pytest.mark.parametrize(
    ("chat", "options", "theirs"),
    [
        (ASKED, {}, {"add_generation_prompt": True}),
        (BEGUN, {}, {"continue_final_message": True}),
        (BEGUN, {"continue_final_message": False}, {"add_generation_prompt": True}),
        *(
            (ASKED, options, {"add_generation_prompt": True, "enable_thinking": False})
            for options in (
                {"enable_thinking": False},
                {"chat_template_kwargs": {"enable_thinking": False}},
            )
        ),
    ],
)
def test_a_chat_is_read_as_its_template_gives_it(model, chat, options, theirs):
    expected = model.tokenizer.apply_chat_template(chat, **theirs)["input_ids"]
    assert read_by(model, chat, **options) == expected


def test_a_prompt_has_one_start_marker(model):
    rendered = model.tokenizer.apply_chat_template(
        ASKED, add_generation_prompt=True, tokenize=False
    )
    assert read_by(model, rendered) == read_by(model, ASKED)
    assert read_by(model, "The food").count(model.tokenizer.bos_token_id) == 1


def test_each_prompt_gets_one_continuation_unless_more_are_asked_for(model):
    assert len(model.generate(["The food", "The price"], max_new_tokens=2)) == 2
    assert (
        len(model.generate(["The food", "The price"], max_new_tokens=2, num_return_sequences=2))
        == 4
    )


def test_a_fraction_is_never_ignored_in_writing(model):
    with pytest.raises(InputError, match="Attenuate by 0"):
        model.generate("The price was high.", attenuate={"price": 0.5})


def test_a_templates_own_refusal_is_one_line(model, monkeypatch):
    monkeypatch.setattr(model.tokenizer, "chat_template", "{{ raise_exception('No system role') }}")
    with pytest.raises(InputError, match="template refuses this: No system role"):
        model.generate(ASKED)
