"""A network lowered to stages of gates, and its evaluation in floats and modulo primes."""
