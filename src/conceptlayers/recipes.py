"""The two ways from a corpus and candidates to a Concept Layer, with their default settings."""

from dataclasses import dataclass

from conceptlayers.concepts import Described, directions, grounded, plain_vectors
from conceptlayers.corpus import Corpus
from conceptlayers.errors import InputError
from conceptlayers.insertion import calibrated
from conceptlayers.layer import ConceptLayer
from conceptlayers.moments import Moments
from conceptlayers.network import Network
from conceptlayers.schedule import Schedule
from conceptlayers.search import conceptual_search
from conceptlayers.selection import select
from conceptlayers.vocabulary import Vocabulary


@dataclass(frozen=True)
class Request:
    own: Described
    vocabulary: Vocabulary  # without `own`
    count: int


@dataclass(frozen=True)
class Tuned:
    shortlist: float = 3
    ridge: float = 1e-5

    def schedule(self, tokens: int) -> Schedule:
        return Schedule(tokens)

    def layer(self, network: Network, cut: int, corpus: Corpus, request: Request) -> ConceptLayer:
        moments = Moments.measure(network, corpus, cut)
        pool = request.own | request.vocabulary.candidates
        vectors, names = grounded(directions(network.original, pool), moments), list(pool)
        chosen = select(vectors, moments, request.count, len(request.own), self.shortlist)
        layer = ConceptLayer.least_squares(
            [names[i] for i in chosen],
            vectors[chosen],
            moments.mean,
            moments.token_covariance,
            self.ridge,
        )
        return calibrated(layer, network, cut, corpus, moments)


@dataclass(frozen=True)
class Paper:
    threshold: float = 0.05
    step: float = 0.01

    def schedule(self, tokens: int) -> Schedule:
        """As published, but for its length and so its warm-up."""
        return Schedule(tokens, 15, None, 32, learning_rate=3e-5, warmup_steps=5, weight_decay=0.01)

    def layer(self, network: Network, cut: int, corpus: Corpus, request: Request) -> ConceptLayer:
        own, names = request.own, list(request.own)
        if request.count > len(own):
            if request.vocabulary.graph is None:
                raise InputError("The paper's search needs an ontology with a hierarchy.")
            graph, moments = request.vocabulary.graph.copy(), Moments.measure(network, corpus, cut)
            graph.add_nodes_from(own)
            names = conceptual_search(
                graph,
                lambda batch: moments.variance(
                    plain_vectors(network, {name: own.get(name, name) for name in batch}, cut)
                ).tolist(),
                list(dict.fromkeys([*own, graph.graph["root"]])),
                request.count,
                threshold=self.threshold,
                step=self.step,
            )
        vectors = plain_vectors(network, {name: own.get(name, name) for name in names}, cut)
        return ConceptLayer.pseudo_inverse(names, vectors)


RECIPES: dict[str, Tuned | Paper] = {"tuned": Tuned(), "paper": Paper()}
