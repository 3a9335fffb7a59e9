"""Networks from text and from sympy, and the parser of all infix text."""
