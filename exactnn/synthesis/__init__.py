"""Finding inputs, weights and networks."""
