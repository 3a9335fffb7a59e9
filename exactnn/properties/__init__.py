"""Claims about the inputs and outputs of a network."""
