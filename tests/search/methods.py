"""The ways to answer a question, each of which a small network can be made to take."""

from exactnn.search.choice import Method

_SEARCH = Method(walks=False, enumerates=False)

METHODS = {
    "walk": Method(),
    "inputs": _SEARCH._replace(halves=True, gates_per_input=0),
    "gates": _SEARCH._replace(halves=False, attacks=False),
    "uncompiled": _SEARCH._replace(gates_per_input=1),
    "ascent": _SEARCH._replace(halves=False, tableau_cells=0),
    "plain": _SEARCH._replace(uses_structure=False, attacks=False),
    "exact": _SEARCH._replace(uses_floats=False, attacks=False),
}
