import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from samples import NAMES, demo_rows

from conceptlayers import BottleneckModel, ConceptModel
from conceptlayers.backbones.corpus import Corpus
from conceptlayers.bottleneck.layer import Bottleneck
from conceptlayers.bottleneck.vectors import plain_vectors
from conceptlayers.bottleneck.weld.attention import Float32Attention
from conceptlayers.bottleneck.weld.checkpoint import Checkpoint
from conceptlayers.bottleneck.weld.schedule import Schedule
from conceptlayers.bottleneck.weld.training import distillation_loss, weld
from conceptlayers.errors import InputError

SHORT = Schedule(tokens=1500, batch_tokens=256, learning_rate=3e-4, warmup_steps=1)


def insert(model, cut):
    return model.with_layer(cut, Bottleneck.pseudo_inverse(NAMES, plain_vectors(model, NAMES, cut)))


def snapshot(model):
    return {name: value.clone() for name, value in model.state_dict().items()}


def changed_parts(before, model):
    """The blocks whose weights differ at all, or the name of any other tensor that does."""
    names = [name for name, value in model.state_dict().items() if not value.equal(before[name])]
    return {int(n.split(".layer.")[1][0]) if ".layer." in n else n for n in names}


@pytest.fixture(scope="module")
def first(original, corpus):
    return weld(insert(original, 4), [corpus], SHORT)[0]


def test_the_prefix_and_the_callers_model_stay_bit_identical(conceptualized, corpus):
    before = snapshot(conceptualized)
    welded, _ = weld(conceptualized, [corpus], replace(SHORT, weight_decay=0.1))
    assert changed_parts(before, welded) == {5}
    assert changed_parts(before, conceptualized) == set()


def test_a_second_weld_changes_nothing_before_its_layer(original, first, corpus, texts, tmp_path):
    assert changed_parts(snapshot(insert(original, 4)), first) == {4, 5}
    unwelded = insert(first, 5)
    before = snapshot(unwelded)
    double, _ = weld(unwelded, [corpus], SHORT)
    assert changed_parts(before, double) == {5}
    assert torch.equal(plain_vectors(double, NAMES, 5), double.layers[5].vectors)
    assert not torch.allclose(
        plain_vectors(original, NAMES, 5), double.layers[5].vectors, atol=1e-3
    )

    BottleneckModel(double, {"original": "MiniLM", "recipe": "paper"}).save_pretrained(tmp_path)
    loaded = ConceptModel.from_pretrained(tmp_path, device="cpu")._network
    assert np.array_equal(loaded.embeddings(texts), double.embeddings(texts))


def test_welding_brings_unseen_texts_closer_to_the_original(original, first, texts):
    def cosine(model):
        return (model.embeddings(texts) * original.embeddings(texts)).sum(1).mean()

    assert cosine(first) > cosine(insert(original, 4)) + 0.02


def test_the_loss_is_a_plain_teacher_and_students_at_every_stage(original, backbone, texts):
    student = insert(original, 4)
    teacher = backbone.model[0].auto_model
    plain = copy.deepcopy(teacher)
    plain.encoder.layer[4].register_forward_pre_hook(
        lambda _, inputs: (student.layers[4](inputs[0]), *inputs[1:])
    )
    errors = []
    for text in texts:  # One at a time, so with no padding.
        inputs = backbone.model.tokenizer(text, return_tensors="pt")
        ours, theirs = (
            m(**inputs, output_hidden_states=True).hidden_states for m in (plain, teacher)
        )
        errors += [(ours[depth] - theirs[depth])[0] for depth in (5, 6)]
    expected = torch.cat(errors).square().mean().item()
    for rows in (np.arange(len(texts)), np.arange(len(texts))[::-1]):
        loss = distillation_loss(student, Corpus.of(backbone, texts), rows)
        assert loss.item() == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(("budget", "double"), [(0, False), (1_500_000, True)])
def test_cached_and_streamed_paths_agree(
    conceptualized, first, corpus, texts, tmp_path, budget, double
):
    model = insert(first, 5) if double else conceptualized
    corpus = corpus.head(1500)
    other = replace(corpus, cache=None).cached(tmp_path / "states", [4, 5, 6], budget)
    assert sum(file.stat().st_size for file in tmp_path.glob("states/*.f16")) <= budget
    assert bool(budget) == (other.cache.rows > 0)
    assert other.cache.rows < len(corpus)

    (cached, losses), (streamed, others) = (weld(model, [c], SHORT) for c in (corpus, other))
    assert_allclose(others, losses, rtol=1e-3)
    assert_allclose(streamed.embeddings(texts), cached.embeddings(texts), atol=1e-3)
    direct = cached.embeddings(demo_rows("yelp_polarity").text.tolist()[: len(corpus)])
    assert_allclose(cached.embeddings(corpus), direct, atol=1e-3)
    assert_allclose(cached.embeddings(other), direct, atol=1e-3)


def test_a_cached_weld_never_runs_the_teacher(conceptualized, corpus, backbone):
    calls = []
    hook = backbone.blocks[0].output.register_forward_hook(lambda *_: calls.append(1))
    try:
        weld(conceptualized, [corpus], replace(SHORT, tokens=1))
        assert not calls
        weld(conceptualized, [replace(corpus, cache=None)], replace(SHORT, tokens=1))
        assert len(calls) == 1, "streaming shares one pass between teacher and student"
    finally:
        hook.remove()


def test_a_seed_fixes_the_weld(conceptualized, corpus):
    brief = replace(SHORT, tokens=500)
    one, again, other = (weld(conceptualized, [corpus], brief, seed=s)[1] for s in (0, 0, 1))
    assert one == again != other


def test_a_weld_needs_a_layer_and_texts(original, conceptualized, corpus):
    with pytest.raises(InputError, match="no Concept Layer"):
        weld(original, [corpus])
    with pytest.raises(InputError, match="no texts"):
        weld(conceptualized, [Corpus.of(original.backbone, [])])


def test_an_interrupted_weld_resumes_bit_for_bit(conceptualized, corpus, tmp_path):
    class Interrupting(Checkpoint):
        def offer(self, optimizer, losses):
            super().offer(optimizer, losses)
            steps.append(len(losses))
            if len(steps) == 3:
                raise KeyboardInterrupt

    steps, file = [], tmp_path / "checkpoint"
    file.write_bytes(b"half a checkpoint")
    with pytest.raises(KeyboardInterrupt):
        weld(conceptualized, [corpus], SHORT, checkpoint=Interrupting(file, 0))
    resumed, losses = weld(conceptualized, [corpus], SHORT, checkpoint=Interrupting(file, 0))
    whole, expected = weld(conceptualized, [corpus], SHORT)
    assert losses == expected
    assert steps == list(range(1, len(expected) + 1)), "no step ran twice"
    assert changed_parts(snapshot(whole), resumed) == set()


def test_attention_with_gradients_runs_in_float32_and_gives_the_plain_gradient():
    inputs = torch.randn(3, 2, 4, 9, 8, generator=torch.Generator().manual_seed(0)).bfloat16()
    inputs.requires_grad_()
    with torch.autocast("cpu", torch.bfloat16), Float32Attention():
        found = torch.nn.functional.scaled_dot_product_attention(*inputs)
        frozen = torch.nn.functional.scaled_dot_product_attention(*inputs.detach())
    query, key, value = inputs.double()
    expected = (query @ key.mT / 8**0.5).softmax(-1) @ value
    assert (found.dtype, frozen.dtype) == (torch.float32, torch.bfloat16)
    assert_allclose(found.detach(), expected.detach(), atol=1e-5)
    gradients = (torch.autograd.grad(each.square().sum(), inputs)[0] for each in (found, expected))
    assert_allclose(*(each.float() for each in gradients), rtol=0.01, atol=1e-4)
