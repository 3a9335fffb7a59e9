"""The questions about a piecewise linear network, a module or package for each.

No solver is here. A question is answered by a walk of ``cells``, or by a goal for ``search``.
"""
