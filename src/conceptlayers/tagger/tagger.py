"""`Tagger`: finding named concepts in texts, with a sentence encoder and a judge."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from conceptlayers.backbones.texts import Text, checked_texts, is_pair
from conceptlayers.errors import InputError, check_positive, check_whole
from conceptlayers.explanation import Explanation
from conceptlayers.formats import hub
from conceptlayers.formats.folder import Folder
from conceptlayers.formats.saveable import Saveable
from conceptlayers.io.files import read_whole
from conceptlayers.tagger.methods import Tagging
from conceptlayers.tagging.concepts import NamedConcept, OwnConcepts, define
from conceptlayers.tagging.explaining import explanations
from conceptlayers.tagging.judges import QUESTIONS, JudgeChoice, Judges
from conceptlayers.tagging.loading import load_reader, reads_alone
from conceptlayers.tagging.nli import NliJudge
from conceptlayers.tagging.protocols import DEFAULT_ENCODER
from conceptlayers.tagging.reader import Reader
from conceptlayers.tagging.revising import Revision

if TYPE_CHECKING:
    from conceptlayers.themes.result import Themes
    from conceptlayers.themes.sentiment import Choice


class Tagger(Tagging, Saveable):
    """Finds named concepts in texts. `fit` makes one, and an attached model has one as `.tagger`.

    One tagger serves many threads, and can be pickled.
    """

    form = "tagger"

    def __init__(self, reader: Reader, about: dict[str, Any]) -> None:
        super().__init__(about)
        self._current = reader

    @classmethod
    def fit(
        cls,
        texts: Iterable[str],
        concepts: int | OwnConcepts = 30,
        *,
        include: OwnConcepts = (),
        judge: JudgeChoice = True,
        questions: int = QUESTIONS,
        encoder: str | os.PathLike[str] = DEFAULT_ENCODER,
        seed: int = 0,
        device: str = "auto",
    ) -> Self:
        """Learn concepts from unlabelled texts.

        Args:
            texts: Like those that are to be tagged. Some are held out to measure `.fidelity`.
            concepts: How many concepts there are to be. Or exactly which: names, or a mapping from
                each name to a definition or a list of example phrases.
            include: Concepts of your own, in the same forms. The rest are discovered in the texts.
            judge: Who says whether a passage mentions a concept, so that it can be learnt. True is
                a small NLI model, and False is none. It may also be another NLI model's hub id or
                folder, a `ChatJudge` or its address, or any function from a concept and a list of
                texts to a probability or a boolean for each.
            questions: The most passages that a function or a chat model is asked for each concept.
            encoder: The sentence encoder that reads passages. The default reads English only.
            seed: For the sample of the texts.
            device: "cpu", "cuda" or "mps". By default, the best there is.
        """
        from conceptlayers.backbones.loading import name_of  # A fit needs torch.
        from conceptlayers.tagging import fitting
        from conceptlayers.tagging.encoder import TransformerEncoder

        check_whole(seed=seed)
        own, count = fitting.wanted_concepts(concepts, include)
        _check_no_contrast(own)
        model = TransformerEncoder.named(encoder, device)
        judges = Judges.of(judge, questions, NliJudge(device=device))
        train, held_out = fitting.draw_texts(checked_texts(texts), seed)
        reader = fitting.fit_reader(train, model, own, count, judges)
        fidelity = fitting.measure_fidelity(reader, held_out)
        return cls(reader, {"original": name_of(encoder, model.backbone), "fidelity": fidelity})

    @classmethod
    def from_pretrained(
        cls,
        folder: str | os.PathLike[str],
        *,
        revision: str | None = None,
        token: str | None = None,
        device: str = "auto",
    ) -> "Tagger":
        """Load a saved tagger, or that of a saved attached model, from a folder or from the hub.

        An attached model itself is loaded only if the tagger reads through it. `revision` is a
        branch, a tag or a commit on the hub. `token` replaces that of `hf auth login`.
        """
        path = hub.download(folder, revision, token)

        def load() -> Tagger:
            saved = Folder.open(path, token)
            if saved.manifest["form"] == "bottleneck":
                raise InputError(f"{folder} has a bottleneck, and so no tagger. Use `attach`.")
            if reads_alone(saved.manifest):
                tagger: Tagger = cls(load_reader(saved, device), saved.manifest["about"])
            else:  # The attachment's package imports this one, so it is imported by its name.
                model = import_module("conceptlayers.model").ConceptModel
                tagger = model.from_pretrained(path, token=token, device=device).tagger
            tagger._loaded_from(folder, saved)
            return tagger

        return read_whole(path, load)

    def explain(self, text: Text, k: int = 5) -> Explanation:
        """Up to `k` concepts that a text expresses, if any, and where it does."""
        if not (isinstance(text, str) or is_pair(text)):
            raise InputError(f"Expected one text, not a {type(text).__name__}.")
        (explanation,) = self.explanations([text], k)
        return explanation

    def explanations(self, texts: Iterable[Text], k: int = 5) -> Iterator[Explanation]:
        """What `explain` gives for each of many texts. It is quicker, as it reads in batches."""
        check_positive(k=k)
        return explanations(self._reader, self._stream(texts), k)

    def __repr__(self) -> str:
        return f"Tagger({len(self.concepts)} concepts)"

    @property
    def _reader(self) -> Reader:
        return self._current

    def _revise(self, revision: Revision) -> Self:
        self._current = self._current.with_concepts(revision.concepts)
        return self

    def _stream(self, texts: str | Iterable[Text]) -> Iterable[Text]:
        return checked_texts(
            [texts] if isinstance(texts, str) else texts, self._about.get("pairs", False)
        )

    def _defined(self, concepts: OwnConcepts) -> list[NamedConcept]:
        defined = define(concepts)
        _check_no_contrast(defined)
        return defined

    def _saver(self, link_original: bool | None) -> Callable[[Path], dict[str, Any]]:
        from conceptlayers.tagging.saving import tagger_saver

        if link_original:
            raise InputError("A tagger's folder holds its encoder, so it can't be linked.")
        return tagger_saver(self._reader, self._about)


def find_themes(
    texts: Iterable[str],
    by: Iterable[Any] | None = None,
    *,
    concepts: int = 30,
    include: OwnConcepts = (),
    sentiment: "Choice" = True,
    judge: JudgeChoice = True,
    questions: int = QUESTIONS,
    encoder: str | os.PathLike[str] = DEFAULT_ENCODER,
    seed: int = 0,
    device: str = "auto",
) -> "Themes":
    """`Tagger.fit` and then `themes`, for when the tagger need not be kept.

    Args:
        texts: Themes are discovered in a sample of them, and counted in all.
        by: A category, number or date for each text, by which they are compared.
        concepts: How many themes there are to be, at most. All of `include` are kept.
        include: Themes of your own, in the forms that `Tagger.fit` takes.
        sentiment: False for none, or the hub id or folder of another classifier to judge it.
        judge: As for `Tagger.fit`.
        questions: As for `Tagger.fit`.
        encoder: The sentence encoder that reads passages. The default reads English only.
        seed: For the sample of the texts.
        device: "cpu", "cuda" or "mps". By default, the best there is.
    """
    options: dict[str, Any] = {"encoder": encoder, "seed": seed, "device": device}
    options |= {"judge": judge, "questions": questions}
    return fit_and_summarise(texts, by, concepts, include, sentiment, **options)[1]


def fit_and_summarise(
    texts: Iterable[str],
    by: Iterable[Any] | None,
    concepts: int,
    include: OwnConcepts,
    sentiment: "Choice",
    **options: Any,
) -> tuple[Tagger, "Themes"]:
    """Fit a tagger, and make the texts' themes. Any bad argument is refused before the fit."""
    from conceptlayers.themes.request import Request

    check_whole(concepts=concepts)
    include = include if isinstance(include, str | Mapping) else list(include)
    count = max(concepts, len(define(include)))
    if not count:
        raise InputError("Ask for at least one theme, with `concepts` or `include`.")
    request = Request.of(texts, list(checked_texts(texts)), by, sentiment)
    listed: Any = request.texts
    tagger = Tagger.fit(listed, count, include=include, **options)
    return tagger, request.answer(tagger._reader)


def _check_no_contrast(concepts: Iterable[NamedConcept]) -> None:
    if any(concept.pairs for concept in concepts):
        raise InputError(
            "A contrast belongs to no passage, so it can't be a theme or a tag. `attach` takes one."
        )
