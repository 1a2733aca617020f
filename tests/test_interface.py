"""The public names. A release keeps all of them, so a change here needs a reason."""

import inspect

import pytest

import conceptlayers
from conceptlayers import ConceptFillMask, ConceptModel, Explanation, Finding, InputError
from conceptlayers.fill_mask.sentences import checked


def members(model):
    return {name for name in dir(model) if not name.startswith("_")}


def test_a_bottleneck_says_what_only_an_attachment_can_do(fitted, attached):
    assert isinstance(fitted, ConceptModel)
    assert isinstance(attached, ConceptModel)
    assert not hasattr(fitted, "tag")
    with pytest.raises(InputError, match="Only a model from `attach` has `add`"):
        fitted.add("wine")


def test_the_public_names():
    names = (
        "AttachedModel Audit BottleneckModel ChatJudge Check Concept ConceptFeatures "
        "ConceptFillMask ConceptModel Explanation Finding InputError Ranking Tagger Themes Word "
        "attach conceptualize find_themes load_head"
    )
    assert conceptlayers.__all__ == names.split()
    assert all(getattr(conceptlayers, name).__name__ == name for name in conceptlayers.__all__)
    shared = (
        "audit concept_scores concepts contributions cuts device edited encode encode_document "
        "encode_query eval exclusive_labels explain export fidelity from_pretrained generate kind "
        "name phrases predict push_to_hub reads_pairs save_pretrained steering to tokenizer "
        "truncated word_scores word_weights"
    )
    attached = (
        "add check contrasts doubtful drop form mentions merge readable rename sampling statements "
        "tag tagger teach themes weighs_passages"
    )
    assert members(ConceptModel) == {*shared.split()}
    assert members(conceptlayers.AttachedModel) - members(ConceptModel) == {*attached.split()}
    assert members(conceptlayers.BottleneckModel) - members(ConceptModel) == {
        "concepts_at",
        "form",
        "recipe",
    }
    arguments = (
        "model texts concepts include ontology cut recipe weld_tokens prompts tokenizer seed "
        "device precision"
    )
    assert [*inspect.signature(conceptlayers.conceptualize).parameters] == arguments.split()
    arguments = (
        "model texts concepts include ontology judge questions encoder prompts tokenizer seed "
        "device"
    )
    assert [*inspect.signature(conceptlayers.attach).parameters] == arguments.split()


def test_an_explanation_is_a_sequence_of_public_types(fitted):
    explanation = fitted.eval().to("cpu").explain("The prices are far too high.")
    assert isinstance(explanation, Explanation)
    assert isinstance(explanation[0], Finding)
    assert explanation[0].name == "price"


def test_a_wrong_argument_is_refused_before_a_model_loads(tmp_path):
    with pytest.raises(InputError, match="Unknown precision 'bf16'"):
        ConceptModel.from_pretrained(tmp_path, precision="bf16")


def test_a_home_folder_is_expanded(saved, sentences, monkeypatch):
    monkeypatch.setenv("HOME", str(saved.parent))
    with pytest.raises(InputError, match="no masked LM"):
        ConceptFillMask(f"~/{saved.name}", paraphrases=None)
    with pytest.raises(InputError, match="the model's 6 blocks"):
        conceptlayers.conceptualize(f"~/{saved.name}/original", sentences, ["price"], cut=9)


def test_a_sentence_must_be_one_text():
    with pytest.raises(InputError, match="one sentence, not a list"):
        checked(["A [MASK]."])
