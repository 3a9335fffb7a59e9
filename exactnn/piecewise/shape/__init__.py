"""The shape of one function: slopes, convexity, local extrema, stable units."""
