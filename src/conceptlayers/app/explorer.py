"""From a visitor's view to the HTML of the first tab."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple, cast

from conceptlayers.app import answers, markup
from conceptlayers.app.analysis import Analysis, analyse, attenuated_spans
from conceptlayers.app.marking import pieces
from conceptlayers.app.revisions import Models, Served, own_first
from conceptlayers.app.view import Slider, View, edit_of
from conceptlayers.app.writing import Continuation, watch
from conceptlayers.attachment.attenuation import attenuated
from conceptlayers.backbones.texts import joined
from conceptlayers.errors import InputError
from conceptlayers.fill_mask.sentences import MASK, has_mask
from conceptlayers.model import ConceptModel
from conceptlayers.ontology.edges import general_ontology
from conceptlayers.tagging.passages import Passages

_CACHE_SIZE = 64  # results in each cache
_ANSWERS = {
    "classifier": answers.prediction,
    "token_classifier": answers.tags,
    "masked_lm": answers.completions,
}


class Panels(NamedTuple):
    explanation: str
    sliders: str = ""
    effect: str = ""


class Explorer:
    """One model or tagger and its texts, as all visitors share them."""

    def __init__(self, model: Served, texts: list[str] | None) -> None:
        self.model = model
        self.models = Models(model)
        self.texts = texts or []
        self.has_tagger = model.form != "bottleneck"
        self.edits = isinstance(model, ConceptModel)  # A tagger has no output to change.
        self.kind = model.kind if isinstance(model, ConceptModel) else "tagger"
        self.cuts = model.cuts if isinstance(model, ConceptModel) else []
        self.reads_pairs = isinstance(model, ConceptModel) and model.reads_pairs
        self.is_decoder = self.kind == "decoder"
        self.chats = self.is_decoder and bool(cast(ConceptModel, model).tokenizer.chat_template)
        self._analyse = lru_cache(_CACHE_SIZE)(analyse)
        self._spans = lru_cache(_CACHE_SIZE)(attenuated_spans)
        self._continuation = lru_cache(_CACHE_SIZE)(Continuation)
        if isinstance(model, ConceptModel) and not self.is_decoder:
            searched = texts or sorted(general_ontology())
            self._answer = _ANSWERS.get(model.kind) or answers.Index(model, searched).nearest

    def panels(self, view: View) -> Iterator[Panels]:
        """Yield what the tab shows: once, or again and again as a decoder writes."""
        try:
            analysis = self.analysis(view)
            sliders = self.sliders(view)
            marked = pieces(analysis, sliders)
            explanation = markup.filled(
                "explanation", model=self.model, analysis=analysis, pieces=marked
            )
            if not self.edits:
                yield Panels(explanation)
                return
            controls = markup.filled("sliders", model=self.model, sliders=sliders, view=view)
            effects = self._writing if self.is_decoder else self._effect
            for effect in effects(view, analysis, sliders):
                yield Panels(explanation, controls, effect)
        except InputError as error:
            yield Panels(markup.problem(error))

    def analysis(self, view: View) -> Analysis:
        """What the visitor's model finds in the text."""
        return self._analyse(self.models.revised(view.revisions), view.text, view.cut)

    def sliders(self, view: View) -> list[Slider]:
        """A slider for each concept of the text, and for each that was picked, at its value."""
        model = self.models.revised(view.revisions)
        if not isinstance(model, ConceptModel):
            return []
        analysis = self.analysis(view)
        known = own_first(model, view.cut)
        picked = [name for name in view.picked if name in known]
        sliders = []
        if self.has_tagger:
            for finding in analysis.findings:
                spans = tuple((passage.start, passage.end) for passage in finding.passages)
                sliders.append(Slider("attenuate", finding.name, spans))
            if not self.is_decoder:
                sliders += [Slider("attenuate", name) for name in model.contrasts]
            sliders += [Slider("steer", name) for name in picked]
        elif not self.is_decoder:
            for name in dict.fromkeys([*(each.name for each in analysis.findings), *picked]):
                words = self._spans(model, analysis.text, name, view.cut)
                sliders.append(Slider("attenuate", name, words))
        values = {**view.presets, **view.values}
        return [replace(each, value=values.get(each.key, each.neutral)) for each in sliders]

    def empties(self, view: View) -> bool:
        """Whether the sliders leave nothing of the text."""
        if not self.has_tagger:  # A bottleneck leaves no word out.
            return False
        text = self.analysis(view).text
        removed = {
            span for each in self.sliders(view) if not each.value for span in each.spans or ()
        }
        passages = Passages.of([text], [True])
        spans = list(zip(passages.starts.tolist(), passages.ends.tolist(), strict=True))
        return attenuated(text, spans, [span not in removed for span in spans]).emptied

    def _effect(self, view: View, analysis: Analysis, sliders: list[Slider]) -> Iterator[str]:
        """What the edit does, and the model's answer before and after it."""
        if self.kind == "masked_lm" and not has_mask(joined(view.text)):
            yield markup.problem(f"Write {MASK} in the text to see the model's completions.")
            return
        model = cast(ConceptModel, self.models.revised(view.revisions))
        edit = edit_of(sliders) | {"cut": view.cut}
        yield markup.filled(
            "effect",
            answer=None if self.empties(view) else self._answer(model, analysis.text, edit),
            text=joined(analysis.text),
            acting=[slider for slider in sliders if slider.acts],
        )

    def _writing(self, view: View, analysis: Analysis, sliders: list[Slider]) -> Iterator[str]:
        prompt = joined(analysis.text)
        acting = tuple(slider for slider in sliders if slider.acts)
        continuations = [self._continuation(self.model, prompt, view.chat, ())]
        if acting:
            model = self.models.revised(view.revisions)
            continuations.append(self._continuation(model, prompt, view.chat, acting))
        for texts, complete in watch(continuations):
            cut_off = [complete and each.is_cut_off for each in continuations]
            yield markup.filled(
                "writing", texts=texts, acting=acting, complete=complete, cut_off=cut_off
            )
