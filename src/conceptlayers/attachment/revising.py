"""Keeping an attachment's vectors for scores and steering in step with its tagger's concepts."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch.nn.functional import normalize

from conceptlayers.attachment.directions import Aimer, DecoderAimer, EncoderAimer
from conceptlayers.attachment.placing import Placer
from conceptlayers.attachment.state import Attachment, ConceptRows
from conceptlayers.attachment.steering import Raising
from conceptlayers.attachment.vocabulary import WordFinder
from conceptlayers.attachment.word_lists import WordList
from conceptlayers.backbones.texts import joined
from conceptlayers.tagging.revising import Revision


def revised(attachment: Attachment, revision: Revision) -> Attachment:
    """The attachment with a revision's concepts, and a row for each."""
    rows = [_combined(attachment.rows, places) for places in revision.sources]
    if new := revision.concepts[len(revision.sources) :]:
        rows.append(_placer(attachment, revision).named(new, revision.mentioned))
    reader = attachment.reader.with_concepts(revision.concepts)
    return replace(attachment, reader=reader, rows=ConceptRows.joined(rows))


def _combined(rows: ConceptRows, places: Sequence[int]) -> ConceptRows:
    """One row for some concepts that are merged, or for one that stays as it is."""
    row, parts = rows.take(places[:1]), rows.take(places)
    if len(places) == 1:
        return row
    lengths = parts.pushes.norm(dim=-1, keepdim=True)
    push = normalize(parts.pushes.mean(0), dim=-1) * lengths.mean(0)
    probe = parts.probes.mean(0)
    row.vectors[0] = normalize(parts.vectors.mean(0), dim=0)
    row.pushes[0] = push
    row.probes[0] = probe / (probe * push).sum(-1, keepdim=True).clamp(min=1e-12)
    words = WordList.union(map(WordList.of, parts.spellings, parts.word_weights))
    row.spellings[0], row.word_weights[0] = words.packed(rows.spellings.shape[1])
    return row


def _placer(attachment: Attachment, revision: Revision) -> Placer:
    backbone, encoder, settings = attachment.backbone, attachment.encoder, attachment.settings
    aimer: Aimer
    if isinstance(attachment.steering, Raising):
        assert settings.decoder
        finder = WordFinder(backbone, encoder)
        depths = settings.steering_depths
        aimer = DecoderAimer(attachment.steering, depths, settings.decoder, finder)
    else:
        aimer = EncoderAimer(attachment.steering)
    if not revision.sample:
        return Placer(backbone, encoder, attachment.spread, aimer)
    strings = list(map(joined, revision.sample.passages.texts))
    meanings = torch.from_numpy(encoder.embed_names(strings)) - attachment.spread.centre
    return Placer(backbone, encoder, attachment.spread, aimer, strings, meanings)
