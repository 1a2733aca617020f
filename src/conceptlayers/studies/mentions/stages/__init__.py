"""The mentions study's stages."""
