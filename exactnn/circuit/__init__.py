"""A network lowered to stages of gates, and its evaluation: in floats, modulo primes, exactly."""
