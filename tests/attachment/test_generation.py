"""Decoders, for real. The oracle is transformers' own `generate` on the original."""

import copy
import json
import re
import threading

import numpy as np
import pytest
import torch
import transformers
from gguf import GGUFReader
from tokenizers.pre_tokenizers import ByteLevel

from conceptlayers import ConceptModel, InputError, attach, conceptualize
from conceptlayers.attachment.replies import ReplySteering
from conceptlayers.backbones.sampling import hold_out, sample_texts
from conceptlayers.cli import main

CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
DECODERS = [
    pytest.param("openai-community/gpt2", marks=pytest.mark.slow),
    pytest.param("EleutherAI/pythia-160m", marks=pytest.mark.slow),
    pytest.param("HuggingFaceTB/SmolLM2-135M", marks=pytest.mark.slow),
    CHAT,
]
PROMPTS = ["Yesterday afternoon, we", "It is well known that the best of all", "A"]
KITCHEN = r"\b(cook|recipe|meal|food|dish|bak(e|ing)|culinary|cuisine)"
GREEDY = {"max_new_tokens": 6, "do_sample": False}


@pytest.fixture(scope="module", params=DECODERS, ids=lambda name: name.partition("/")[2])
def lm(request):
    """Attached with no texts, at the defaults."""
    model = attach(request.param, concepts=["cooking"], device="cpu")
    model._backbone.model.float()  # In bf16, a batch's rounding may change a token.
    return model


def only(name):
    return pytest.mark.parametrize("lm", [name], indirect=True, ids=[name.partition("/")[2]])


def test_strength_zero_gives_the_originals_tokens(lm):
    name = lm.name
    original = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    inputs = lm.tokenizer(PROMPTS[0], return_tensors="pt")
    expected = lm.tokenizer.decode(original.generate(**inputs, **GREEDY)[0, -6:])
    assert lm.generate(PROMPTS[0], steer={"cooking": 0}, **GREEDY) == [expected]


def test_a_batch_gets_the_originals_logits_to_the_last_bit(lm):
    """They differ if the head is multiplied once for each prompt, which in bf16 takes gigabytes."""
    name = lm.name
    original = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    inputs = lm.tokenizer(8 * PROMPTS[:1], return_tensors="pt")
    options = {"max_new_tokens": 1, "output_logits": True, "return_dict_in_generate": True}
    (expected,) = original.generate(**inputs, **options).logits
    with lm.steering({"cooking": 0}) as lent:
        (logits,) = lent.generate(**inputs, **options).logits
    assert torch.equal(logits, expected)


def test_greedy_text_is_the_same_alone_in_a_padded_batch_and_without_a_cache(lm):
    options = GREEDY | {"steer": {"cooking": 1.5}}
    together = lm.generate(PROMPTS, **options)
    assert together != lm.generate(PROMPTS, **GREEDY)
    assert lm.generate(PROMPTS, batch_size=1, **options) == together
    assert lm.generate(PROMPTS, use_cache=False, **options) == together


@torch.no_grad()
def test_steering_makes_the_concepts_words_likelier_or_less_likely(lm):
    prompt = lm.tokenizer("It is well known that the best", return_tensors="pt")

    def lead(strength):
        """The log odds of words on cooking, against words on other topics."""
        with lm.steering({"cooking": strength}) as plain:
            logits = plain(**prompt).logits[0, -1]
        own, other = (
            logits[[lm.tokenizer(f" {word}").input_ids[0] for word in words.split()]].mean()
            for words in ("recipe cooking food meal dish", "lawyer football music river money")
        )
        return own - other

    assert lead(1) > lead(0) + 1
    assert lead(-1) <= lead(0) + 0.1


@only(CHAT)
def test_words_are_found_where_a_tokenizer_takes_a_text_for_one(lm, monkeypatch):
    unsplit = ByteLevel(add_prefix_space=False, use_regex=False)  # As Llama's doesn't split.
    monkeypatch.setattr(lm.tokenizer.backend_tokenizer, "pre_tokenizer", unsplit)
    text = "Bake  the 🥖 sourdough\nslowly"
    assert set(lm.tokenizer(text).word_ids()) == {0}
    assert lm.word_scores(text).index.get_level_values("word").tolist() == text.split()


def test_words_of_a_prompt_are_scored(lm):
    text = "Bake the bread in a hot oven, said the lawyer."
    scores = lm.word_scores(text)["cooking"].droplevel(["start", "end"])
    assert scores.index[0] == "Bake"
    assert scores[["bread", "oven"]].min() > scores["lawyer"]


@only(CHAT)
def test_chats_are_templated_and_streamed(lm):
    chat = [{"role": "user", "content": "Say hello."}]
    templated = lm.tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
    streamer = transformers.TextIteratorStreamer(lm.tokenizer, True, skip_special_tokens=True)
    options = GREEDY | {"steer": {"cooking": 1}}
    (reply,) = lm.generate(chat, streamer=streamer, **options)
    assert "".join(streamer) == reply
    assert lm.generate([chat, templated], **options) == [reply, reply]


@only(CHAT)
def test_a_lent_model_is_steered_in_any_thread_and_plain_after_an_exception(lm):
    def continued(model):
        pipeline = transformers.pipeline("text-generation", model, tokenizer=lm.tokenizer)
        return pipeline(PROMPTS[0], return_full_text=False, **GREEDY)[0]["generated_text"]

    found = []
    with pytest.raises(KeyError), lm.steering({"cooking": 2}) as lent:
        thread = threading.Thread(target=lambda: found.append(continued(lent)))
        thread.start()
        thread.join()
        plain = lm.generate(PROMPTS[0], **GREEDY)
        raise KeyError
    assert found == lm.generate(PROMPTS[0], steer={"cooking": 2}, **GREEDY) != plain
    assert [continued(lent)] == plain
    assert lent.half().dtype != lm._backbone.model.dtype


def replies(lm, requests, strength):
    chats = [[{"role": "user", "content": request}] for request in requests]
    return lm.generate(chats, steer={"cooking": strength}, max_new_tokens=36, do_sample=False)


def count_on_cooking(texts):
    return sum(bool(re.search(KITCHEN, text, re.IGNORECASE)) for text in texts)


@only(CHAT)
def test_a_steered_chat_still_answers_and_takes_the_topic_up(lm):
    answers = {
        "What is the capital of France?": "Paris",
        "Why is the sky blue?": "light",
        "How can I sleep better?": "sleep",
        "What makes a good leader?": "leader",
    }
    steered = replies(lm, answers, 1)
    assert all(word in reply for word, reply in zip(answers.values(), steered, strict=True))
    assert count_on_cooking(steered) >= 2 > count_on_cooking(replies(lm, answers, 0))


@only(CHAT)
def test_steering_away_keeps_a_reply_off_a_topic_that_the_request_invites(lm):
    requests = ["What is done in a kitchen?", "What does a chef do?", "How do I use an oven?"]
    assert count_on_cooking(replies(lm, requests, 0)) == 3
    assert count_on_cooking(replies(lm, requests, -2)) <= 1


@only(CHAT)
def test_a_word_of_several_tokens_is_biased_and_pauses_the_steering(lm):
    steering = ReplySteering(lm._edit(steer={"cooking": 1}))
    (words,) = steering.words
    word = max(words.weights, key=lambda each: (len(each) > 1, words.weights[each]))
    assert len(word) > 1
    assert any(word[-1] in tokens for tokens, _ in words.completions(word[:-1]))
    opening = lm.tokenizer("That is a very good question, and here is why. In a").input_ids
    assert steering.multiplier(opening[:-2], 0, 1) == steering.settings.opening_share < 1
    assert steering.multiplier(opening, 0, 1) == 1
    assert steering.multiplier([*opening, *word], 0, 1) == pytest.approx(1 - words.weights[word])


@only(CHAT)
def test_the_commands_on_a_folder_that_links_its_original(lm, tmp_path, capsys):
    copy.copy(lm).add({"gender": {"he": "she"}}).save_pretrained(tmp_path / "m", link_original=True)
    assert sum(file.stat().st_size for file in tmp_path.rglob("*")) < 10**7
    given = [str(tmp_path / "m"), "--steer", "cooking=1"]
    command = ["generate", *given, PROMPTS[0], "--max-new-tokens", "6", "--temperature", "1e-45"]
    assert main([*command, "--compare", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["text"] != found["unsteered"]
    assert main(command) == 0
    assert capsys.readouterr().out == f"{PROMPTS[0]}{found['text']}\n"
    assert main([*command, "--compare"]) == 0
    assert re.match(r"unsteered +\| cooking=1\n", capsys.readouterr().out)

    assert main(["export", *given, "--gguf", "--out", str(tmp_path / "v.gguf")]) == 0
    reader = GGUFReader(tmp_path / "v.gguf")
    assert reader.fields["general.architecture"].contents() == "controlvector"
    steered = [int(t.name.removeprefix("direction.")) + 1 for t in reader.tensors if t.data.any()]
    assert steered == lm._attachment.settings.steering_depths


@only(CHAT)
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.generate("a", steer={"cookery": 1}), "Nearest: 'cooking'"),
        (lambda m: m.generate("a", steer={"cooking": 99}), "at most 10"),
        (lambda m: m.generate("a", batch_size=2.5), "a whole number"),
        (lambda m: m.generate([["a"]]), "a text or a list of chat messages"),
        (lambda m: m.generate({"text": "a"}), "not a dict"),
        (lambda m: m.generate("a " * 9000), "has room for 8,192"),
        (lambda m: m.generate("a " * 10**7), "too long: the model has room for 8,192"),
        (lambda m: m.generate("a", attenuate={"cooking": 0.5}), "Attenuate by 0"),
        (lambda m: m.export("unwritten.onnx"), "as GGUF"),
        (lambda m: m.export("unwritten.gguf"), "needs concepts to steer by"),
    ],
)
def test_bad_input_names_its_cause(lm, call, message):
    with pytest.raises(InputError, match=message):
        call(lm)


def test_only_a_decoder_generates_or_does_without_texts(attached, backbone):
    with pytest.raises(InputError, match="Only a decoder generates"):
        attached.generate("a")
    with pytest.raises(InputError, match="needs texts"):
        attach(backbone.model, concepts=["price"])


@pytest.mark.full
@torch.no_grad()
def test_a_bottleneck_in_a_decoder_reports_its_perplexity_and_generates(sentences, tmp_path):
    names = ["price", "food", "service"]
    model = conceptualize(
        "distilbert/distilgpt2", sentences[::4], names, weld_tokens=300, precision="float32"
    )
    original = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    losses = []
    for text in hold_out(sample_texts(sentences[::4], 0))[1]:
        ids = model.tokenizer("<|endoftext|>" + text, return_tensors="pt").input_ids
        losses += [original(ids, labels=ids).loss.item()] * (ids.shape[1] - 1)
    expected = np.exp(np.mean(losses))
    assert model.fidelity["original_perplexity"] == pytest.approx(expected, rel=0.01)
    assert model.fidelity["perplexity"] > expected

    model.save_pretrained(tmp_path)
    loaded = ConceptModel.from_pretrained(tmp_path)
    network = loaded._network
    (batch,) = network.batches(PROMPTS[:1])
    likeliest = network.run(network.task.logits, batch)[0, -1].argmax()
    assert loaded.generate(PROMPTS[0], max_new_tokens=1) == [loaded.tokenizer.decode(likeliest)]
