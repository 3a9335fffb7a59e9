"""Lean accepts what `to_lean` writes, and refuses it once the claim is false.

The part that all files share is compiled once, and the claims of a test are parts of one file.
"""

# One case to a line.
# ruff: noqa: E501

import json
import os
import random
import re
import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import pytest

import exactnn as xn
from exactnn.certificates.lean import encoding, export, refutations
from exactnn.certificates.lean.refutations import Leaf, Lemma
from exactnn.certificates.networks.trees import Judges
from tests.certificates import test_bad_proofs_about_networks as version_1
from tests.certificates import test_bad_proofs_of_version_2 as version_2
from tests.certificates.editing import edited
from tests.certificates.random_trees import flat, random_claim
from tests.certificates.test_bad_proofs_of_separation import MAKERS
from tests.certificates.test_no_proof_of_a_false_claim import is_accepted, random_bound, root_of
from tests.separation.oracle import XOR

ACCEPTED = "'claim' depends on axioms: [propext, Classical.choice, Quot.sound]\n"
SAVED = Path(__file__).parents[1] / "saved"

needs_lean = pytest.mark.skipif(shutil.which("lean") is None, reason="needs lean on the path")


def run_lean(folder, name, text, *options):
    (folder / name).write_text(text, encoding="utf-8")
    environment = os.environ | {"LEAN_PATH": str(folder)}
    command = ["lean", *options, name]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def lean(tmp_path_factory):
    """A function from the text of a file to what Lean says of it."""
    folder, vocabulary = tmp_path_factory.mktemp("lean"), export.source("vocabulary")
    shared = f"{vocabulary}namespace Proof\n{export.library()}end Proof"
    assert run_lean(folder, "Shared.lean", shared, "-o", "Shared.olean").stdout == ""
    scope = "\n".join(re.findall("^(?:set_option|noncomputable|variable) .*", vocabulary, re.M))

    def said(text):
        text = text.replace(vocabulary, scope + "\n").replace(export.library(), "")
        done = run_lean(folder, "Claim.lean", f"import Shared\n{text}")
        assert (done.returncode == 0) == ("error" not in done.stdout), done.stderr
        return done.stdout

    return said


def together(certificates):
    parts = [part for each in certificates for part in each.get("parts", [each])]
    return xn.to_lean(
        {"format": "exactnn.certificate", "version": 1, "kind": "all", "parts": parts}
    )


def statement(text):
    return " ".join(text[text.rindex("theorem claim") : text.rindex(":=")].split()[8:])


def changed(text, *edits):
    for old, new in zip(edits[::2], edits[1::2]):
        assert old in text
        text = text.replace(old, new)
    return text


@needs_lean
def test_the_command_writes_one_file_that_plain_lean_accepts(tmp_path):
    (tmp_path / "xor.json").write_text(json.dumps(xn.separate(*XOR).certificate))
    command = [sys.executable, "-m", "exactnn", "check", "xor.json", "--lean=Xor.lean"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.startswith("Not separable"), done.stderr
    text = (tmp_path / "Xor.lean").read_text(encoding="utf-8")
    assert not re.search(r"\b(import|sorry|native_decide|axiom|unsafe|macro)\b", text)
    assert run_lean(tmp_path, "Xor.lean", text).stdout == ACCEPTED


def _two_layers():
    nets = xn.constructions.maximum_in_two_layers(5), xn.constructions.maximum(5)
    return xn.equivalent(*nets).certificate


KNOWN = {
    "xor": (lambda: xn.separate(*XOR).certificate, "0 < -b", "0 < b"),
    "tetris": (lambda: xn.linear_fit(xn.puzzles.tetris_table(), bias=False).certificate, " = ", " ≠ "),
    "star": (lambda: xn.maximize(xn.puzzles.star()).certificate, "x y ≤ 7", "x y ≤ 6"),
    "maximum of 5": (_two_layers, "x5 = second", "x5 < second"),
}  # fmt: skip


@needs_lean
@pytest.mark.parametrize("name", KNOWN)
def test_known_theorems_are_accepted_and_false_ones_are_not(name, lean):
    make, true, false = KNOWN[name]
    text = xn.to_lean(make())
    assert lean(text) == ACCEPTED
    head, rest = text.split("\nnamespace Proof\n")
    if name in ("xor", "tetris"):
        start = head.index("def meets")
        head = head[:start] + changed(head[start:], true, false)
    else:
        rest = changed(rest, true, false)
    assert "error" in lean(f"{head}\nnamespace Proof\n{rest}")


@needs_lean
@pytest.mark.parametrize(
    "edits",
    [
        ("x ≤ 3", "x ≤ 2", "(Num.nat (nat_lit 0x3))", "(Num.nat (nat_lit 0x2))"),
        ("relu x", "abs x", "(Expr.relu 2", "(Expr.abs 2"),
    ],
)
def test_the_kernel_refuses_a_false_claim_whose_data_match_it(edits, lean):
    """The claim is relu(x) <= 3 where -9 <= x <= 5/2."""
    steps = [version_2.GOOD["chord"]["trees"][0][0], ["split", 2, "<=", 0]]
    steps += [["suppose", 0], version_2.usual([3, 1]), ["close"]] * 2
    claim = version_1.bounds(version_1.RELU, {"box": [["-9", "5/2"]]}, *steps, high="3")
    said = lean(changed(xn.to_lean(claim | {"version": 2}), *edits))
    assert said.count("error") == 1 and "Tactic `decide` failed" in said


@needs_lean
def test_the_kernel_refuses_each_changed_step(lean):
    """Each step that holds a fact or multipliers has its highest bits turned."""
    text = xn.to_lean(version_2.GOOD["parity"])
    piece = text[text.index("namespace Piece0") : text.index("theorem fits")]
    steps = re.findall("0x[0-9a-f]+", re.search("def steps0 .*", piece)[0])
    long = [step for step in steps if int(step, 16) >> 24]
    damaged = [
        changed(piece, step, hex(int(step, 16) ^ 3 << int(step, 16).bit_length() - 1), "Piece0", f"Bad{k}")
        + f"end Bad{k}\n"
        for k, step in enumerate(long)
    ]  # fmt: skip
    said = lean(text.replace("\nend Proof\n", "\n" + "".join(damaged) + "end Proof\n"))
    assert len(long) >= 3 and said.count("error") == said.count("system.follow") == len(long)


@needs_lean
def test_every_kind_of_step_claim_and_domain(lean):
    saved = json.loads((SAVED / "version2" / "steps.json").read_text())
    certificates = [*version_1.GOOD.values(), *version_2.GOOD.values(), saved]
    assert lean(together(certificates)) == ACCEPTED


@needs_lean
def test_every_model_of_separation(lean):
    made = [make().certificate for make in MAKERS.values()]
    made += [
        xn.separate_layer([[0], [1]], [(0, 1), (1, 0)], threshold="shared").certificate,
        xn.separate(*XOR, bounds=(1, 2)).certificate,
        xn.separate([3], [1], bounds=(-2, -1)).certificate,
        xn.linear_fit([[0], [2]], [1, 2]).certificate,
    ]
    made = [c for c in made if c["kind"] in ("separable", "inseparable", "linear_fit")]
    assert len(made) > 12 and lean(together(made)) == ACCEPTED


@needs_lean
def test_every_unit_at_points_on_rays_and_everywhere(lean):
    net, box = xn.load(SAVED / "version1" / "network.json"), [(-2, 3), ("-1/2", 1)]
    certificates = [
        optimum(net, domain, output=output).certificate
        for optimum, output in ((xn.maximize, 0), (xn.minimize, 0), (xn.maximize, 1))
        for domain in (box, None, xn.Grid(box))
    ]
    jump = xn.Network.from_expression("relu(x) - 2*step(x >= 1) - abs(y - x)")
    certificates += [xn.maximize(jump, [(-1, 2), (0, 3)]).certificate]
    assert {each["status"] for each in certificates} == {"attained", "approached", "unbounded"}
    assert lean(together(certificates)) == ACCEPTED


@needs_lean
def test_wide_layers_are_lists_and_inputs_go_by_name(lean, monkeypatch):
    monkeypatch.setattr("exactnn.certificates.lean.networks._FEW_WEIGHTS", 0)
    names, weights = [f"p{k}" for k in range(13)], [f"{k - 4}/3" for k in range(13)]
    first = version_1.network(([weights], ["1/2"], "relu"), inputs=names)
    second = version_1.network(([weights[::-1]], ["1/2"], "relu"), inputs=names[::-1])
    steps = [version_1.refute(0), version_1.refute(1)]
    same = version_1.proof("comparison", [first, second], *steps, relation="==", inputs=names, domain={})  # fmt: skip
    other = edited(same, {"networks.1.inputs": names, "trees": []})
    text = together([same, other | {"counterexample": ["1"] + ["0"] * 12}])
    assert "relu (dot first_1_weights1 layer_0_13 + 1/2)" in text and lean(text) == ACCEPTED


@needs_lean
def test_more_inputs_and_points_than_go_in_one_group(lean):
    total = xn.Network.from_layers([([[1] * 105], [-1]), ([[2]], [0])])
    grid = xn.Points([(x, y) for x in range(11) for y in range(10)])
    pair = map(xn.Network.from_expression, ("abs(x - y)", "max(x, y)"))
    certificates = [xn.maximize(total, [(0, 1)] * 105), xn.dominates(*pair, grid)]
    assert (
        all(certificates) and lean(together(each.certificate for each in certificates)) == ACCEPTED
    )


def random_proof(rng):
    """Whatever steps the checker accepts, on a claim that a false row in each clause makes true."""
    claim = random_claim(rng, is_grid=rng.random() < 0.5)
    for clause in claim["property"]["cases"][0]["clauses"]:
        clause.append({"bias": "0", "strict": True})
    (system, branch), steps = root_of(claim), []
    judges = Judges(system)

    def attempt(step):
        steps.extend([step] * is_accepted(judges.follow, branch, [(0, step)]))

    for _ in range(2):
        attempt(["define", flat((rng.randrange(len(branch.lows)), Fraction(rng.randint(-2, 2), 2)) for _ in range(2))])  # fmt: skip
    for _ in range(120):
        bound, *_, sides = random_bound(rng, len(branch.lows))
        attempt(rng.choice([bound] * 15 + [["split", *flat(sides[:1])]]))
    while not branch.is_complete:
        for k, clause in enumerate(branch.clauses):
            attempt(["suppose", k])
            attempt(version_2.usual([clause[-1][0], 1]))
        attempt(["close"])
    return claim | {"trees": [steps]}


@pytest.fixture
def every_lemma(monkeypatch):
    """Lemmas that no leaf uses are written too."""
    trim = encoding._used_facts

    def keep(refutation):
        lemmas = [Leaf([(step.fact, 1)]) for step in refutation.steps if isinstance(step, Lemma)]
        return trim(SimpleNamespace(steps=refutation.steps + lemmas))

    monkeypatch.setattr(encoding, "_used_facts", keep)


def test_every_sum_of_a_random_proof_is_a_contradiction(every_lemma, monkeypatch):
    rng, made, count = random.Random(0), [], 0
    start = encoding.Encoding.__init__
    monkeypatch.setattr(encoding.Encoding, "__init__", lambda *it: made.append(it[1]) or start(*it))
    for _ in range(100):
        xn.to_lean(random_proof(rng), workers=1)
        leaves = [step.sum for step in made[-1].steps if isinstance(step, Leaf) and step.sum]
        lemmas = [total for fact in encoding._used_facts(made[-1])[0] for total in fact.premises]
        for total in leaves + lemmas:
            found = dict.fromkeys(range(len(made[-1].rows)), 0)
            for fact, weight in total:
                v, a, c, b, _ = fact.says
                for u, w in [
                    (0, b),
                    (v, c),
                    *((u, a * w) for u, w in made[-1].rows[v].terms.items()),
                ]:
                    found[u] += weight * w
            assert not any(found.values()) and min(weight for _, weight in total) >= 0
            assert total[0][0].says.strict and total[0][1] > 0
            count += 1
    assert count > 1000


@needs_lean
def test_random_steps_in_many_parts(every_lemma, lean, monkeypatch):
    monkeypatch.setattr(encoding, "_PART_BYTES", 1_000_000)
    rng = random.Random(1)
    text = together([random_proof(rng) for _ in range(10)])
    assert "theorem done3" in text and lean(text) == ACCEPTED


NAMES = ["K", "relu", "fun", "a b", "»", "«", "x\n#eval 1", "-/ /-", "_", "network", "2", "", "t'"]


@needs_lean
def test_names_stay_names(lean):
    net = version_1.network(([["1"] * len(NAMES)], ["0"], "abs"), inputs=NAMES)
    net["layers"][0]["names"] = ["K'"]
    steps = [version_1.refute(sums={str(len(NAMES) + 1): "-1"})]
    table = xn.separate([(1, 1)], [(0, 0)], columns=["b", "x» := sorry --"]).certificate
    text = together([version_1.bounds(net, {}, *steps, low="0"), table])
    assert "∀ K' «relu'» «fun» «a b» «?» «?'» «x?#eval 1»" in statement(text)
    assert lean(text) == ACCEPTED


@pytest.mark.parametrize(
    ("certificate", "said"),
    [
        (version_1.GOOD["both"], "∀ x : K, domain x → -1 ≤ network x ∧ network x ≤ 1"),
        (version_1.GOOD["below"], "∀ x : K, domain x → first x ≤ second x"),
        (version_1.GOOD["ray"], "∀ t : K, 0 < t → domain t ∧ network t = t"),
        (version_1.GOOD["open"], "(∀ x : K, domain x → network x < 1) ∧ (∀ t : K, 0 < t ∧ t < 1 → domain (-t + 1) ∧ network (-t + 1) = -t + 1)"),
        (version_2.GOOD["parity"], "∀ x : K, domain x → ¬ (1 ≤ network x ∧ network x ≤ 1)"),
    ],
)  # fmt: skip
def test_the_statement_is_the_claim(certificate, said):
    assert statement(xn.to_lean(certificate)) == said


def test_a_domain_is_defined_as_it_is_given():
    text = xn.to_lean(version_2.GOOD["grid"])
    assert "def domain (x : K) : Prop :=\n    -1/2 ≤ x ∧ x ≤ 5/2 ∧ isMultiple 1 x\n" in text


def test_what_lean_is_not_given(monkeypatch):
    with pytest.raises(xn.InvalidCertificate):
        xn.to_lean(edited(version_2.GOOD["step"], {"high": "1/2"}))
    with pytest.raises(xn.InvalidCertificate, match="another domain"):
        xn.to_lean(version_2.GOOD["chord"], domain=[(0, 1)])
    with pytest.raises(xn.Unsupported, match="this is fence"):
        xn.to_lean(xn.fence(*XOR).certificate)
    monkeypatch.setattr(refutations, "MAX_LEAN_MULTIPLIERS", 3)
    with pytest.raises(xn.LimitError, match="3 multipliers"):
        xn.to_lean(version_2.GOOD["tent"])
