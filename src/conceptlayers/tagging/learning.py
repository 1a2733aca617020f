"""From a concept's wording to its classifier, with no labels.

1. The first guess is a passage's cosine with the wording.
2. An NLI judge is asked about some passages: random ones, the nearest, and then those near the
   boundary. A logistic regression on its answers corrects the guess.
3. That student labels all passages, and a linear discriminant is fitted to its labels. This step of
   self-training carries "food" from the passages that were asked about to dishes that were not.
4. For a *topic* that is all, but that its very words count too, as does a very high cosine.
   Embeddings hardly tell "too expensive" from "not expensive", so for a *statement* the judge also
   reads the likelier passages whenever texts are tagged.
5. Example phrases and the answers of a user's own judge then teach it, as a person's do.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy
from numpy.typing import NDArray

from conceptlayers.io.progress import progress
from conceptlayers.tagging import teaching
from conceptlayers.tagging.arrays import Floats, unit
from conceptlayers.tagging.background import Examples
from conceptlayers.tagging.concepts import (
    CLEARANCE,
    Judging,
    LinearClassifier,
    NamedConcept,
    cosine_classifier,
)
from conceptlayers.tagging.judges import Judge, Judges, Wording, ask
from conceptlayers.tagging.lessons import Answers, Correction, Prior
from conceptlayers.tagging.nli import NliJudge
from conceptlayers.tagging.reader import Reader
from conceptlayers.tagging.wordings import directions
from conceptlayers.words import content_stems

NLI_QUESTIONS = 240  # for each concept
_ROUNDS = 4  # of questions near the boundary
_POOL = 1000  # passages, from which the questions for a user's own judge are chosen
_STEEPER = 4  # so that the classifier of plain mentions leaves lower probabilities as they are
_WHITENING_FLOOR = 4  # of the discriminant
# It counts as much as the student if so many passages have a label of the second number or more.
_HALF_TRUSTED, _LIKELY = 5, 0.1
_BEST = 10  # A concept's clearest passages are so many, or a two-hundredth of all.


@dataclass(frozen=True)
class LearningSettings:
    """They were chosen on the study of reading's training rows, as docs/studies.md describes.

    `z` is a standard score among the fitted passages, and `j` is the NLI judge's log odds.
    """

    least_spread: float = 0.08  # of the cosines, so that chance gives no high z
    guess: tuple[float, float] = (0.45, -1.6)  # The first guess is a z + b.
    alone: float = 0.27  # If no judge will correct it, it takes the passages with this cosine.
    # The judge says yes too readily to what is only related, so its answer counts as j + a z + b.
    answer: tuple[float, float] = (1.1, -1.9)
    variance: float = 2.5  # of a typical passage's correction, in the prior
    # The clearer a concept's best passages are, the stricter people are with the rest. So the log
    # odds become a * student + b * best + c, where `best` is kept within limits,
    topic: tuple[float, float, float] = (2.0, -0.4, 1.55)
    # or for a statement a * (the student's z) + b * best + c + judge * j.
    statement: tuple[float, float, float] = (1.2, -0.36, 0.6)
    judge: float = 0.75
    best: tuple[float, float] = (1.0, 7.0)
    # Simulated passages teach less than real ones, so a topic that they have gets so much more.
    leniency: float = 1.1
    # The judge is literal, and the texts may lack a topic. So a passage with this cosine is always
    # about it: the first is for real passages, and the second for simulated ones.
    plain: tuple[float, float] = (0.4, 0.35)
    exemplified: float = 0.27  # The mean of a name and its examples is surer, and needs only this.
    # A denial is as near to a statement as can be, so nearness alone gives at most these log odds.
    ceiling: float = 1.55
    # The judge reads this many times the share of passages that a statement seems to have, and at
    # least the second share.
    asked: tuple[float, float] = (4.0, 0.25)


def learn(
    concepts: Sequence[NamedConcept],
    reader: Reader,
    examples: Examples,
    judges: Judges,
    settings: LearningSettings = LearningSettings(),
) -> list[NamedConcept]:
    """The concepts with their classifiers. Each is learnt on its own, and a contrast has none."""
    if all(concept.pairs for concept in concepts):
        return list(concepts)
    nli = judges.reachable
    learner = Learner(reader, examples, nli, settings)
    learnt = []
    for concept in progress(concepts, "learning concepts"):
        if not concept.pairs:
            concept = learner.named(concept)
            concept = teaching.with_examples(reader, concept)
            if judges.own:
                concept = learner.taught(concept, judges.own, judges.questions)
        learnt.append(concept)
    return learnt


class Learner:
    def __init__(
        self,
        reader: Reader,
        examples: Examples,
        nli: NliJudge | None,
        settings: LearningSettings = LearningSettings(),
    ) -> None:
        self.reader = reader
        self.examples = examples
        self.settings = settings
        self.distinct = np.sort(np.unique(np.array(examples.strings, object), True)[1])
        # The places of the passages that the NLI judge can be asked about
        self.askable = self.distinct[:0]
        if nli and any(examples.strings):
            is_readable = np.array(nli.readable(examples.texts, reader.settings.language), bool)
            self.askable = self.distinct[is_readable[examples.rows[self.distinct]]]
        self.nli = nli if len(self.askable) > len(self.distinct) / 2 else None

    def named(self, concept: NamedConcept, questions: int = NLI_QUESTIONS) -> NamedConcept:
        """Learn a concept from its wording and the NLI judge's answers."""
        settings, nli = self.settings, self.nli
        direction = unit(directions(self.reader.encoder, [concept.name, *concept.phrases]).mean(0))
        keywords = (content_stems(concept.name, self.reader.settings.language),)
        if not nli:
            guess = cosine_classifier(direction, settings.alone)
            return replace(concept, classifiers=(guess,), keywords=keywords)
        z = self._standardised(LinearClassifier(direction, 0), settings.least_spread)
        # One phrase is a definition. Several are examples, which say nothing of other passages.
        has_examples = len(concept.phrases) > 1
        wordings = (concept.name,) if has_examples else (concept.name, *concept.phrases)
        guess = z.scaled(*settings.guess)
        student, asked, odds = self._student(
            guess, z.scaled(*settings.answer), lambda said: nli.is_about(wordings, said), questions
        )
        embeddings = self.examples.embeddings
        best = float(np.quantile(student.of(embeddings), 1 - 1 / 200))
        student = self._self_trained(student)
        if not any(nli.are_statements(wordings)):
            final = self._calibrated(student, best, settings.topic)
            if self.examples.is_simulated:
                final = final.scaled(1, settings.leniency * scipy.special.expit(best))
            least = settings.plain[self.examples.is_simulated]
            plain = cosine_classifier(direction, settings.exemplified if has_examples else least)
            classifiers = (*self._with(concept, final).classifiers, plain.scaled(_STEEPER))
            return replace(concept, classifiers=classifiers, keywords=keywords)

        z = self._standardised(student, settings.least_spread * np.linalg.norm(student.weights))
        both = settings.statement[0] * z.of(embeddings[asked]) + settings.judge * odds
        final = self._calibrated(z, np.sort(both)[-_BEST:].mean(), settings.statement)
        times, least = settings.asked
        share = np.clip(times * scipy.special.expit(student.of(embeddings)).mean(), least, 1)
        lowest = min(float(np.quantile(final.of(embeddings), 1 - share)) + CLEARANCE, 0)
        terms = self.reader.settings.temperature * np.array(
            [settings.judge, lowest, settings.ceiling]
        )
        judging = Judging(nli, wordings, *terms.tolist())
        return replace(self._with(concept, final), judging=judging)

    def taught(self, concept: NamedConcept, judge: Judge, questions: int) -> NamedConcept:
        """Correct a concept by a user's own judge, which is asked about so many passages."""
        reader, examples = self.reader.with_concepts([concept]), self.examples
        ranked = np.argsort(-reader.scorer.score(examples.embeddings[self.distinct])[:, 0])
        size = max(_POOL, 2 * questions) if concept.judging else len(ranked)
        others = np.random.default_rng(0).permutation(ranked[size // 2 :])[: size - size // 2]
        pool = self.distinct[np.append(ranked[: size // 2], others)]
        strings = [examples.strings[place] for place in pool]
        known = teaching.answers_about(reader, examples.embeddings[pool], strings)

        wording = Wording(concept.name, concept.phrases)
        correction, _ = self._asking(
            known, teaching.OWN_JUDGE, questions, lambda at: ask(judge, wording, _at(strings, at))
        )
        return correction.added_to(concept, reader.settings.temperature)

    def _student(
        self,
        guess: LinearClassifier,
        leaning: LinearClassifier,
        judge: Callable[[list[str]], Floats],
        questions: int,
    ) -> tuple[LinearClassifier, NDArray[np.intp], Floats]:
        """The guess as the NLI judge corrects it, the asked passages, and the judge's log odds."""
        embeddings, strings = self.examples.embeddings[self.askable], self.examples.strings
        odds = np.zeros(len(embeddings), np.float32)

        def answer(places: NDArray[np.intp]) -> Floats:
            odds[places] = judge(_at(strings, self.askable[places]))
            probabilities: Floats = scipy.special.expit(
                odds[places] + leaning.of(embeddings[places])
            )
            return probabilities

        known = Answers.of_passages(embeddings, guess.of(embeddings), 0 * odds)
        correction, asked = self._asking(known, Prior(self.settings.variance, 1), questions, answer)
        student = guess + LinearClassifier(correction.weights, correction.bias)
        return student, self.askable[asked], odds[asked]

    def _self_trained(self, student: LinearClassifier) -> LinearClassifier:
        """A student, moved towards the discriminant of its own soft labels.

        It moves less if it has few passages. With none, the discriminant would be of their nearest
        neighbours, as "atmosphere" is for "astronomy".
        """
        embeddings = self.examples.embeddings
        log_odds = student.of(embeddings)
        labels = scipy.special.expit(self.settings.topic[0] * log_odds)
        difference = np.average(embeddings, 0, labels) - embeddings.mean(0)
        weights = self.reader.background.whitening(_WHITENING_FLOOR) @ difference
        z = self._standardised(LinearClassifier(weights.astype(np.float32), 0), 1e-9)
        found = (labels > _LIKELY).sum()
        trust = found / (found + _HALF_TRUSTED)
        return z.scaled(trust * log_odds.std(), trust * log_odds.mean()) + student.scaled(1 - trust)

    def _asking(
        self,
        known: Answers,
        prior: Prior,
        questions: int,
        answer: Callable[[NDArray[np.intp]], Floats],
    ) -> tuple[Correction, NDArray[np.intp]]:
        """Active learning on the `known` passages, whose targets are not known yet."""
        random = np.random.default_rng(0)
        count = min(questions, len(known.rows))
        # The first quarter of the questions are the likeliest passages and random ones.
        first = -(-count // 8)
        likeliest = np.argsort(-known.log_odds, kind="stable")
        asked = np.append(likeliest[:first], random.permutation(likeliest[first:])[:first])[:count]
        targets = answer(asked)
        for remaining in range(_ROUNDS, -1, -1):
            correction = Correction.fit(known.about(asked, targets), prior, self.reader.background)
            if not remaining or len(asked) == count:
                break
            doubt = -np.abs(known.log_odds + correction.of(known.embeddings, known.judged))
            doubt -= random.gumbel(size=len(doubt)) / 2  # Without noise, they would be all alike.
            doubt[asked] = -np.inf
            more = np.argsort(-doubt)[: -(-(count - len(asked)) // remaining)]
            asked, targets = np.append(asked, more), np.append(targets, answer(more))
        return correction, asked

    def _standardised(self, classifier: LinearClassifier, least: float) -> LinearClassifier:
        """The classifier whose output is the standard score of this one's."""
        scores = classifier.of(self.examples.embeddings)
        spread = max(scores.std(), least)
        return classifier.scaled(1 / spread, -scores.mean() / spread)

    def _calibrated(
        self, classifier: LinearClassifier, best: float, factors: tuple[float, float, float]
    ) -> LinearClassifier:
        slope, strictness, shift = factors
        return classifier.scaled(slope, strictness * np.clip(best, *self.settings.best) + shift)

    def _with(self, concept: NamedConcept, log_odds: LinearClassifier) -> NamedConcept:
        return replace(concept, classifiers=(log_odds.scaled(self.reader.settings.temperature),))


def _at(strings: Sequence[str], places: NDArray[np.intp]) -> list[str]:
    return [strings[place] for place in places]
