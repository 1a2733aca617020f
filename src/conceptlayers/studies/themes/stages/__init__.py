"""The themes study's stages."""
