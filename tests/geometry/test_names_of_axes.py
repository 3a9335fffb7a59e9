"""A set that comes from a network prints in the names of that network's inputs."""

import pickle
import re

import pytest

import exactnn as xn

NET = xn.Network.from_expression("relu(a - b)")
BOX = [(0, 1), (0, 1)]
HALF = xn.Polyhedron.from_matrices([[1, 1]], [1])


def positive(domain=None):
    return xn.level_set(NET, ">", 0, domain)


SETS = {
    "region": lambda: xn.regions(NET, BOX)[0].polyhedron,
    "its inequalities": lambda: xn.regions(NET)[0].inequalities,
    "its facets": lambda: xn.region_at(NET, [1, 0]).polyhedron.facets,
    "domain": lambda: xn.regions(NET, HALF).domain,
    "linear region": lambda: xn.linear_regions(NET)[0].where,
    "argmax": lambda: xn.minimize(NET, BOX).argmax,
    "plateau": lambda: xn.local_extrema(NET, BOX).minima[0].where,
    "level set": lambda: positive(HALF).domain,
    "pieces": lambda: positive(BOX).pieces,
    "component": lambda: positive(BOX).components[0].pieces,
    "closure": lambda: positive().closure,
    "interior": lambda: positive().interior,
    "complement": lambda: ~positive(),
    "union": lambda: HALF | positive(),
    "intersection": lambda: HALF & positive().pieces[0],
    "difference": lambda: HALF - positive(),
    "from nothing": lambda: ~xn.level_set(NET, "<", 0) & HALF,
    "opposite": lambda: ~positive().pieces[0].inequalities[0],
    "rebuilt": lambda: xn.Polyhedron([*HALF.inequalities, *positive().pieces[0].inequalities]),
    "pickled": lambda: pickle.loads(pickle.dumps(positive().pieces[0])),
    "verdict": lambda: xn.equivalent(NET, NET, HALF).domain,
    "grid": lambda: xn.equivalent(NET, NET, xn.Grid(HALF & xn.Box(BOX))).domain,
    "property": lambda: xn.Property.never("a < b", BOX, inputs=["a", "b"]).cases[0].domain,
}


@pytest.mark.parametrize("make", SETS.values(), ids=SETS)
def test_only_the_names_of_the_inputs_are_printed(make):
    assert set(re.findall(r"\b[a-z]\b", str(make()))) == {"a", "b"}


def test_inputs_named_as_other_axes_would_be():
    assert str(xn.level_set(xn.Network.from_expression("y - 2*z"), ">", 0).pieces) == (
        "({y - 2*z > 0},)"
    )


def test_names_change_only_what_is_printed():
    assert str(HALF.simplified) == "{x + y <= 1}"
    named = HALF.with_names(["p", "q"])
    assert (str(named.simplified), str(HALF)) == ("{p + q <= 1}", "{x + y <= 1}")
    assert named == HALF and named.to_json() == HALF.to_json()
    assert str((~HALF).with_names(["p", "q"])) == "{p + q > 1}"


@pytest.mark.parametrize("names", ["pq", ["p"], [1, 2], 3])
def test_wrong_names_are_refused(names):
    for each in (HALF, ~HALF, HALF.inequalities[0]):
        with pytest.raises(xn.InputError, match="list of 2 texts"):
            each.with_names(names)
