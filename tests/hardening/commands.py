"""A good use of every command, on files that ``write_files`` leaves in the current folder."""

import json
from fractions import Fraction
from pathlib import Path

import exactnn as xn
from exactnn.base.numerals import format_number

_ON_A_DOMAIN = """
adjacency net.json
certify-bounds net.json --high=100 --certificate=bounds.json
convex net.json
decision-regions scores.json --outline
distance scores.json --at={k},0
dominates net.json other.json
equivalent net.json other.json
extrema net.json --list
faces net.json
distance net.json --at={k},0 --norm=2
gap net.json other.json
graph net.json --plot=picture.png
level-set net.json --above=0 --outline
linear-regions net.json --list
lipschitz net.json
max net.json --argmax
min net.json
monotone net.json --increasing=x1
piecewise net.json
quadratic-error --expr={k}*abs(x)
range scores.json
region-at net.json --at={k},0
regions net.json --list
simplify net.json
span net.json --of=other.json
stable-units net.json
"""
_OTHERS = """
separate xor.csv --certificate=proof.json
check proof.json
backpropagate and.csv --passes=2
region-bounds net.json
build add net.json other.json
build compose net.json scores.json
build flatten net.json
build round net.json --max-denominator=10
build scale net.json --factor={k}
build stack net.json other.json
build unroll scores.json --steps=2
classes xor.csv
construct arrangement --plane={k},1,0
construct folding --inputs=1 --widths=2,2
construct from-pieces --case=x<={k}:x --case=otherwise:{k}
construct from-set --polygon=0,0;{k},0;0,{k}
construct maximum 3
construct piecewise-linear --point=0,{k} --point={k},0
construct random 2,3,1
construct spheres --inputs=2 --folds=1
construct tent 2
convert net.json copy.json
convex-parts net.json --newton
degree xor.csv
demo xor
detectors gate.json --table=and.csv
drop xor.csv
error-curve net.json --table=xor.csv --weight=x1->h1_1
eval net.json --at={k},1 --trace
eval gate.json --table=xor.csv
fence xor.csv
fit xor.csv
gradient net.json --table=xor.csv
layer and.csv --best --bounds=-1:1
learn and.csv --passes=3 --steps
margin and.csv
margin xor.csv --kernel=poly:2
weak-separation xor.csv
separate and.csv
shatter xor.csv --ignore=label --kernel=poly:1
show net.json
slice net.json --point={k},0 --point=0,1
synthesize xor.csv
threshold bits.csv
threshold-count 2
unknown-weight net.json --weight=x1->h1_1 --at={k},1
verify scores.json property.json
weight-ranges gate.json --table=and.csv
weight-space and.csv
"""


def command_lines(k=Fraction(1)):
    lines = [line + " --box=-{k}:{k}" for line in _ON_A_DOMAIN.strip().splitlines()]
    lines += _OTHERS.strip().splitlines()
    return [line.format(k=format_number(k)).split() for line in lines]


def write_files(k=Fraction(1)):
    """``k`` is a positive number that stands in the networks and the tables."""
    hidden = ([[k, 1], [1, -k]], [0, k / 3])
    lasts = {"net": ([[k, -2]], [k / 5]), "other": ([[1, k]], [0])}
    lasts["scores"] = ([[k, -2], [1, 1]], [k / 5, 0])
    for name, last in lasts.items():
        xn.save(xn.Network.from_layers([hidden, last]), f"{name}.json")
    gate = xn.Network.from_layers([([[k, k]], [-k * k * 3 / 2])], output_activation="step>")
    xn.save(gate, "gate.json")
    for name, side, labels in [("and", k, "0001"), ("xor", k, "0110"), ("bits", 1, "0111")]:
        points = [[0, 0], [0, side], [side, 0], [side, side]]
        xn.save_table(xn.Table.of(points, list(map(int, labels))), f"{name}.csv")
    wins = xn.Property.wins(0, xn.Box([(-k, k)] * 2), classes=2)
    Path("property.json").write_text(json.dumps(wins.to_json()))
