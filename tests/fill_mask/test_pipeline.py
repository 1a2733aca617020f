import json

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import MINILM, ROOT
from sklearn.cluster import AgglomerativeClustering

from conceptlayers import ConceptFillMask
from conceptlayers.cli import main
from conceptlayers.errors import InputError
from conceptlayers.fill_mask.augmentation import filler, paraphrase
from conceptlayers.fill_mask.masked_lm import MaskedLM
from conceptlayers.fill_mask.paper import PaperRecipe
from conceptlayers.fill_mask.paraphraser import Paraphraser
from conceptlayers.fill_mask.sentences import checked, masked_again
from conceptlayers.fill_mask.tree import Candidate, Ranking, cosine_distances, grow
from conceptlayers.fill_mask.tuned import TunedRecipe

BERT = "google-bert/bert-base-uncased"
SENTENCE = "I went to the park with my [MASK]."
OTHERS = ["My [MASK] and I visited the park.", "I took my [MASK] to the playground."]


@pytest.fixture(scope="module")
def bert():
    return MaskedLM(BERT, device="cpu")


@pytest.fixture(scope="module")
def tuned(bert):
    return TunedRecipe(bert)


def completions(model, sentence, k):
    """By transformers' own pipeline."""
    fill = transformers.pipeline("fill-mask", model.model, tokenizer=model.tokenizer, device="cpu")
    found = fill(sentence.replace("[MASK]", model.tokenizer.mask_token), top_k=k)
    return {one["token_str"].strip(): one["score"] for one in found}


@pytest.mark.parametrize("name", [BERT, "FacebookAI/roberta-base", "answerdotai/ModernBERT-base"])
def test_any_masked_lm(name):
    model = MaskedLM(name, device="cpu")
    expected = completions(model, SENTENCE, 5)
    found = PaperRecipe(model, top_k=5).candidates(SENTENCE, [])
    assert {c.word: c.probability for c in found} == pytest.approx(expected, rel=1e-3)

    piece = model.tokenizer(" unfathomability", add_special_tokens=False)["input_ids"][-1]
    assert model.word(piece, SENTENCE) is None
    assert model.word(model.tokenizer.convert_tokens_to_ids("."), SENTENCE) is None

    long = "red " * 600 + "[MASK]" + " blue" * 600
    window = " red" * 255 + f" {model.tokenizer.mask_token}" + " blue" * 254
    logits = model.model(**model.tokenizer(window, return_tensors="pt")).logits
    assert logits.shape[1] == 512
    assert_allclose(model.log_probabilities([long])[0], logits[0, 256].log_softmax(0), atol=1e-3)

    recipe = TunedRecipe(model)
    ranking = recipe.rank(SENTENCE, recipe.candidates(SENTENCE, []))
    assert {"friends", "friend", "family", "dog"} & {w for c in ranking[:5] for w in c.words}
    assert PaperRecipe(model).rank(SENTENCE, found).tree.words == tuple(expected)


def test_the_papers_candidates_and_weights(bert):
    tops = [completions(bert, sentence, 15) for sentence in (SENTENCE, *OTHERS)]
    shares = {w: sum(w in top for top in tops) / 3 for top in tops for w in top}
    recipe = PaperRecipe(bert, top_k=15)
    ranking = recipe.rank(SENTENCE, recipe.candidates(SENTENCE, OTHERS))
    assert (
        set(ranking.tree.words) == {w for w, share in shares.items() if share >= 0.5} != set(shares)
    )
    for concept in (*ranking, ranking.tree):
        best = max(top.get(word, 0) for top in tops for word in concept.words)
        expected = 0.7 * best + 0.3 * max(shares[word] for word in concept.words)
        assert concept.weight == pytest.approx(expected, abs=1e-4)


def test_a_word_is_embedded_in_its_sentence(bert):
    inputs = bert.tokenizer(SENTENCE.replace("[MASK]", "dog"), return_tensors="pt")
    expected = bert.model(**inputs, output_hidden_states=True).hidden_states[-1][0, -3]
    tokens = [bert.token(word, SENTENCE) for word in ("mother", "dog")]
    assert_allclose(bert.contextual(SENTENCE, tokens)[1], expected, atol=1e-4)


@pytest.mark.parametrize("count", [0, 1, 2, 10, 11, 99])
def test_few_candidates_give_a_result(bert, tuned, count):
    sentence = "My [MASK]"
    found = PaperRecipe(bert, top_k=200).candidates(sentence, [])[:count]
    for recipe in (PaperRecipe(bert), tuned):
        words = [word for concept in recipe.rank(sentence, found) for word in concept.words]
        assert len(words) == count
        assert set(words) == {candidate.word for candidate in found}


@given(
    st.integers(0, 10**6),
    st.integers(2, 15),
    st.floats(0.05, 2),
    st.sampled_from(["complete", "average"]),
)
def test_any_cut_is_scikit_learns(seed, count, distance, method):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(count, 4))
    words = [Candidate(str(i), p) for i, p in enumerate(rng.random(count))]
    tree = grow(words, cosine_distances(points), method, lambda cs: sum(c.probability for c in cs))
    ranking = Ranking(tree, 0).cut(distance)
    labels = AgglomerativeClustering(
        None, metric="cosine", linkage=method, distance_threshold=distance
    ).fit_predict(points)
    expected = {frozenset(np.flatnonzero(labels == label)) for label in labels}
    assert {frozenset(map(int, concept.words)) for concept in ranking} == expected
    assert [c.weight for c in ranking] == sorted((c.weight for c in ranking), reverse=True)
    unit = points / np.linalg.norm(points, axis=1, keepdims=True)
    for concept in ranking:
        closeness = unit @ unit[list(map(int, concept.words))].mean(0)
        assert closeness[int(concept.label)] == pytest.approx(
            max(closeness[int(w)] for w in concept.words)
        )


def test_tuned_is_deterministic_and_groups_kin(tuned):
    first = tuned.rank(SENTENCE, tuned.candidates(SENTENCE, OTHERS))
    torch.manual_seed(1)
    assert first == tuned.rank(SENTENCE, tuned.candidates(SENTENCE, OTHERS))
    (mother,) = (concept.words for concept in first if "mother" in concept.words)
    assert "mom" in mother
    assert "dog" not in mother


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dog owners walk.", "[MASK] owners walk."),
        ("My dog's bowl.", "My [MASK]'s bowl."),
        ("My dogs walk.", None),
        ("A hot-dog.", None),
        ("Dog eat dog.", None),
        ("My dog and [MASK].", None),
    ],
)
def test_masking_a_paraphrase_again(text, expected):
    assert masked_again(text, "dog") == expected


def test_the_filler_is_a_long_content_word(bert):
    sentence = "I can't believe [MASK]."
    ranked = list(completions(bert, sentence, 50))
    assert {"it", "this"} <= set(ranked[: ranked.index(word := filler(bert, sentence))])
    assert len(word) > 3


def test_paraphrases_are_seeded_and_cached(bert, tmp_path):
    def make(folder):
        return Paraphraser(
            "HuggingFaceTB/SmolLM2-135M-Instruct", samples=4, cache=tmp_path / folder
        )

    texts = paraphrase(bert, SENTENCE, make("a"))
    assert texts
    assert all(checked(text) == text != SENTENCE for text in texts)
    assert paraphrase(bert, SENTENCE, make("b")) == texts
    again = make("a")
    assert paraphrase(bert, SENTENCE, again) == texts
    assert "_loaded" not in vars(again)
    with pytest.raises(InputError, match="at most 60"):
        again("word " * 61, "word")


def test_only_the_papers_recipe_paraphrases_unless_asked(capsys):
    tiny = str(ROOT / "tests/formats/1-masked_lm/model/original")
    long = "The food " * 30 + "was [MASK]."
    assert ConceptFillMask(tiny)(long) == ConceptFillMask(tiny, paraphrases=None)(long)
    assert main(["complete", long, "--model", tiny]) == 0
    for asked in (["--recipe", "paper"], ["--paraphrases", "auto"]):
        assert main(["complete", long, "--model", tiny, *asked]) == 1
        assert "the paraphraser takes at most 60" in capsys.readouterr().err


def test_the_command_prints_what_the_class_returns(tmp_path, capsys):
    file = tmp_path / "paraphrases.json"
    file.write_text(json.dumps({SENTENCE: OTHERS}))
    assert main(["complete", SENTENCE, "--json", "--paraphrases", str(file)]) == 0
    fill = ConceptFillMask(paraphrases={SENTENCE: OTHERS})
    expected = [
        {"label": c.label, "words": list(c.words), "weight": c.weight} for c in fill(SENTENCE)
    ]
    assert json.loads(capsys.readouterr().out) == expected[:10]
    with pytest.raises(InputError, match="no entry for"):
        fill("Another [MASK].")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["No gap here."], "no mask"),
        (["[MASK] and [MASK]"], "2 masks"),
        (["  "], "empty"),
        (["\udce9 [MASK]"], "half of a character"),
        (["a " * 60_000 + "[MASK]"], "the limit is 100,000"),
        ([SENTENCE, "--attenuate", "food=0"], "Only a conceptualized masked LM"),
        ([SENTENCE, "--paraphrases", "missing.json"], "Can't read paraphrases"),
        ([SENTENCE, "--model", MINILM], "no masked-LM head"),
        ([SENTENCE, "--model", "distilbert/distilgpt2"], "no masked-LM head"),
    ],
)
def test_bad_input_is_one_line(capsys, arguments, message):
    assert main(["complete", *arguments]) == 1
    assert message in capsys.readouterr().err.splitlines()[-1]
