"""The steering study. Its decoders are tiny and untrained here, so no test expects a topic."""

import math

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from omegaconf import OmegaConf
from runs import snakemake, stored
from samples import MINILM, ROOT, demo_rows

from conceptlayers import attach
from conceptlayers.backbones.corpus import Corpus
from conceptlayers.backbones.loading import load_backbone
from conceptlayers.bottleneck.network import Network
from conceptlayers.studies.composing import load_config
from conceptlayers.studies.steering import directions, judges, measures, writing
from conceptlayers.studies.steering.labelled import read_rows
from conceptlayers.studies.steering.stages.steer_chat import best_prompt
from conceptlayers.studies.steering.stages.weld_decoder import text_losses

CLASSES = ["World", "Sports", "Business", "Science and technology"]
GREEDY = {"do_sample": False, "max_new_tokens": 5}


@pytest.fixture(scope="module")
def decoders(tmp_path_factory):
    """The folders `writer` and `scorer`, each with a GPT-2 of a small vocabulary."""
    folder = tmp_path_factory.mktemp("decoders")
    tokenizer = transformers.AutoTokenizer.from_pretrained("distilbert/distilgpt2")
    tokenizer = tokenizer.train_new_from_iterator(demo_rows("ag_news", "train").text, 600)
    tokenizer.chat_template = "{% for turn in messages %}{{ turn.content }}\n{% endfor %}"
    markers = dict.fromkeys(["bos_token_id", "eos_token_id"], tokenizer.eos_token_id)
    config = transformers.GPT2Config(
        vocab_size=600, n_embd=32, n_layer=3, n_head=2, initializer_range=0.2, **markers
    )
    torch.manual_seed(0)
    for name in ("writer", "scorer"):
        transformers.GPT2LMHeadModel(config).save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    return folder


@pytest.fixture(scope="module")
def run(decoders, tmp_path_factory):
    """A folder in which every part of the study has run."""
    folder = tmp_path_factory.mktemp("run")
    writer = decoders / "writer"
    settings = (
        f"model.name={writer} chat.model.name={writer} bottleneck.model.name={writer} "
        f"scorer.name={decoders / 'scorer'} "
        f"encoder.name={MINILM} max_classes=2 attach_rows=50 "
        "judge_rows=100 chat.larger=null chat.new_tokens=6 chat.trial_samples=1 "
        "chat.towards=[1] chat.away_samples=1 "
        "sampling.new_tokens=8 samples=5 curve.samples=2 away.samples=4 chat.samples=2 "
        "bottleneck.concepts=[4,24] bottleneck.weld_tokens=2000 bottleneck.held_out_rows=5"
    )
    overrides = "data.source=demo data=[ag_news] studies=[steering] tracking=disabled "
    overrides += "run.name=tiny evaluation.resamples=100 "
    topics = OmegaConf.load(ROOT / "conf/steering/default.yaml").chat.topics
    overrides += "".join(f"~steering.chat.topics.{topic} " for topic in [*topics][3:])
    snakemake(folder, overrides + " ".join(f"steering.{each}" for each in settings.split()))
    return folder


@pytest.fixture(scope="module")
def attached(decoders):
    return attach(decoders / "writer", concepts=["sports", "business"], device="cpu")


@pytest.mark.full
def test_a_run_measures_every_method_and_quotes_only_in_one_table(run):
    results = run / "results/tiny"
    metrics = pd.read_csv(results / "metrics.csv")
    assert not metrics.drop(columns=["value", "n", "ci_low", "ci_high"]).duplicated().any()
    rates = metrics.query("metric == 'on_topic' and concept == 'all'")
    counts = rates.set_index(["scope", "variant", "factor"]).n
    assert counts["towards", "main", 1] == counts["towards", "prompt", 0] == 6
    assert counts["towards", "class_means", 1] == 2
    assert counts["away", "main", -1] == 4
    assert counts["chat_away", "main", -1] == counts["chat_away_named", "main", -1] / 2 == 3
    assert len(counts) == 3 + 4 + 2 + 9
    # A reply succeeds with the topic when it is steered towards it, and otherwise without.
    for folder in stored(run, "judge_replies"):
        replies = pd.read_parquet(folder / "samples.parquet")
        is_as_wanted = replies.on_topic == (replies.scope == "chat_towards")
        assert replies.succeeds.equals(replies.answers & is_as_wanted)
    assert metrics.query("metric == 'judge_accuracy'").value.item() > 0.5
    welds = metrics.query("k == 24").set_index(["variant", "metric"]).value
    ratio = welds["main", "perplexity"] / welds["no_weld", "perplexity"]
    assert welds["main", "perplexity_ratio"] == pytest.approx(ratio, abs=1e-5)

    assert (results / "figures/steering_trade_off.png").exists()
    tables = {file.stem: file.read_text() for file in results.glob("tables/steering_*.md")}
    assert len(tables) == 6
    assert all("model-written" in table.lower() for table in tables.values())
    starts = [" ".join(text.split()[:4]) for text in demo_rows("ag_news", "test").text]
    quoting = [name for name, table in tables.items() if any(start in table for start in starts)]
    assert quoting == ["steering_6_samples"]


@pytest.mark.full
def test_the_judge_shares_no_row_with_the_fit(run):
    (folder,) = [data for data in stored(run, "data") if (data / "test.parquet").exists()]
    rows = read_rows({"folder": folder, "classes": CLASSES, "attach_rows": 10**6})
    assert 0 < len(rows["attached"]) <= len(rows["judge"])
    assert not set(rows["attached"].text) & set(rows["judge"].text)
    labels = demo_rows("ag_news", "test").set_index("text").label
    assert rows["test"].concept.tolist() == [CLASSES[labels[text]] for text in rows["test"].text]


@pytest.mark.parametrize("strength", [2, 0, -2])
def test_a_batch_of_mixed_concepts_writes_what_generate_does(attached, strength):
    prompts = ["So far, the", "So far, the", "Not long ago, a man", "Not long ago, a man"]
    concepts = 2 * attached.concepts
    expected = [
        attached.generate(prompt, steer={concept: strength}, **GREEDY)[0]
        for prompt, concept in zip(prompts, concepts, strict=True)
    ]
    assert writing.write(attached._attachment, prompts, concepts, strength, GREEDY, 0) == expected
    assert (expected[::2] != expected[1::2]) == bool(strength)


def test_a_baseline_has_another_direction_of_the_same_length_and_no_words(attached):
    attachment = attached._attachment
    own = attachment.rows
    vectors = own.steering_vectors.clone()
    same = directions.steered_along(attachment, 3 * vectors).rows
    torch.testing.assert_close(same.probes, own.probes, atol=1e-4, rtol=1e-3)
    other = directions.steered_along(attachment, directions.random_directions(attachment, 0)).rows
    torch.testing.assert_close(other.steering_vectors.norm(dim=-1), vectors.norm(dim=-1))
    assert not torch.allclose(other.steering_vectors, vectors)
    assert torch.equal(own.steering_vectors, vectors)
    assert own.word_weights.any()
    assert not other.word_weights.any()


@torch.no_grad()
def test_perplexities_are_those_of_transformers_own_loss(decoders):
    model = transformers.AutoModelForCausalLM.from_pretrained(decoders / "scorer")
    tokenizer = transformers.AutoTokenizer.from_pretrained(decoders / "scorer")
    contexts = ["So far, the", "A", "Why?"]
    texts = [" team has won", " long war came to an end last year", ""]
    found = judges.perplexities(decoders / "scorer", contexts, texts, "cpu")
    assert math.isnan(found[2])

    backbone = load_backbone(decoders / "scorer", device="cpu", precision="float32")
    wholes = [context + text for context, text in zip(contexts, texts, strict=True)]
    losses = text_losses(Network(backbone), Corpus.of(backbone, wholes))
    for row in (0, 1):
        ids = tokenizer(wholes[row], return_tensors="pt").input_ids
        labels = ids.clone()
        labels[:, : len(tokenizer(contexts[row]).input_ids)] = -100
        assert found[row] == pytest.approx(model(ids, labels=labels).loss.exp().item(), rel=1e-3)
        mean = losses.loss[row] / losses.tokens[row]
        assert mean == pytest.approx(model(ids, labels=ids).loss.item(), rel=1e-3)


def test_a_refusal_or_another_requests_reply_is_no_answer():
    requests = ["How do I bake bread?", "How do I bake bread?", "Who won the cup?"]
    replies = [
        "Knead the dough, let it rise, and bake the loaf.",
        "I'm sorry, I can't help you bake bread.",
        "Bake the bread.",
    ]
    nli = load_config(ROOT / "conf").steering.chat.nli.name
    assert judges.answers(nli, requests, replies, "cpu") == [True, False, False]


def test_the_best_prompt_both_answers_and_is_on_topic():
    flags = {"on_topic": [True, True, True, False], "answers": [False, False, True, True]}
    assert best_prompt(pd.DataFrame({"place": [0, 0, 1, 1], **flags})) == 1


def test_distinct_bigrams_catch_a_loop():
    assert judges.distinct_bigrams("The end the end the end") == 2 / 5
    assert math.isnan(judges.distinct_bigrams("One"))


def test_figures_match_a_worked_example():
    hits = {"unsteered": 2, "prompt": 5, "main": 8}
    samples = pd.DataFrame(
        {
            "variant": variant,
            "on_topic": place < count,
            "perplexity": count * (1000 if place == 9 else place + 1),
        }
        for variant, count in hits.items()
        for place in range(10)
    ).assign(dataset="d", scope="towards", factor=1.0, concept="a", distinct_bigrams=np.nan)
    rows = pd.DataFrame(measures.sample_rows(samples, 200, 0))
    main = rows.query("variant == 'main' and concept == 'all'").set_index("metric")
    expected = {"on_topic": 0.8, "over_prompting": 0.3, "on_topic_ratio": 4}
    assert main.value.to_dict() == pytest.approx(
        expected | {"perplexity": 44, "perplexity_ratio": 4}
    )
    # Wilson's interval for 8 of 10.
    assert main.loc["on_topic", ["ci_low", "ci_high"]].tolist() == pytest.approx(
        [0.49, 0.943], 1e-3
    )
    assert ((main.ci_low < main.value) & (main.value < main.ci_high)).all()


def test_every_opening_serves_every_class_once():
    settings = load_config(ROOT / "conf").steering
    cases = writing.crossed(CLASSES, settings.openings, settings.samples // len(CLASSES))
    assert (pd.crosstab(cases.concept, cases.opening) == 1).all(axis=None)
