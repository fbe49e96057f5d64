"""Textures: a material, under any light."""
