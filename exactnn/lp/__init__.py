"""Exact linear programming: scipy's linprog proposes, and exact pivoting proves or repairs."""

from exactnn.lp.general import Multipliers, Solution, maximize, minimize, solve
from exactnn.lp.scipy_interface import linprog

__all__ = ["Multipliers", "Solution", "linprog", "maximize", "minimize", "solve"]
