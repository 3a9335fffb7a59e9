"""Separating classes of points: hyperplanes, margins, layers, polynomials and exact fits."""
