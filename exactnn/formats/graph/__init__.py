"""Tensor operators, computed exactly on affine forms. Every importer builds on them."""
