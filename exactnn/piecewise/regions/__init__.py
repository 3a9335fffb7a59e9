"""Activation regions and linear regions, their affine maps, and which of them touch."""
