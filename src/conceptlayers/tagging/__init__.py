"""Finding concepts in the passages of texts. `conceptlayers.Tagger` is its public face."""
