"""Keeping an attachment's vectors for scores and steering in step with its tagger's concepts."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch.nn.functional import normalize

from conceptlayers.attachment.state import Attachment, ConceptRows
from conceptlayers.attachment.steering import scaled_probes
from conceptlayers.attachment.vectors import VectorFitter
from conceptlayers.attachment.vocabulary import WordFinder
from conceptlayers.attachment.word_lists import WordList
from conceptlayers.backbones.texts import joined
from conceptlayers.tagging.revising import Revision


def revised(attachment: Attachment, revision: Revision) -> Attachment:
    """The attachment with a revision's concepts, and a row for each."""
    rows = [_combined(attachment.rows, places) for places in revision.sources]
    if new := revision.concepts[len(revision.sources) :]:
        rows += _fitter(attachment, revision).named(new, revision.mentioned)
    reader = attachment.reader.with_concepts(revision.concepts)
    return replace(attachment, reader=reader, rows=ConceptRows.joined(rows))


def _combined(rows: ConceptRows, places: Sequence[int]) -> ConceptRows:
    """One row for some concepts that are merged, or for one that stays as it is."""
    row, parts = rows.take(places[:1]), rows.take(places)
    if len(places) == 1:
        return row
    lengths = parts.steering_vectors.norm(dim=-1, keepdim=True)
    row.vectors[0] = normalize(parts.vectors.mean(0), dim=0)
    row.steering_vectors[0] = normalize(parts.steering_vectors.mean(0), dim=-1) * lengths.mean(0)
    row.probes[0] = scaled_probes(parts.probes.mean(0), row.steering_vectors[0])
    words = WordList.union(map(WordList.of, parts.word_tokens, parts.word_weights))
    row.word_tokens[0], row.word_weights[0] = words.packed(rows.word_tokens.shape[1])
    return row


def _fitter(attachment: Attachment, revision: Revision) -> VectorFitter:
    finder = WordFinder(attachment.backbone, attachment.encoder)
    if not revision.sample:
        return VectorFitter(attachment, finder)
    strings = list(map(joined, revision.sample.passages.texts))
    embeddings = torch.from_numpy(attachment.encoder.embed_names(strings))
    return VectorFitter(attachment, finder, strings, embeddings - attachment.statistics.centre)
