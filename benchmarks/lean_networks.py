"""Lean on ACAS Xu. Needs --path=lean=FOLDER, and --path=data=FOLDER with acasxu/.

The tests do the same for XOR, Tetris, the star and the maximum of 5 numbers.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import exactnn as xn
from benchmarks.harness import Case, Measured
from benchmarks.peers.run_lean import run_lean


def cases(context):
    work = "Lean accepts ACAS Xu property 3 on network 2_9"
    yield Case(work, "refusing its false variant", None, partial(_acas, context))


def _acas(context):
    """The false variant says that every input of the box is a counterexample."""
    folder = context.path("data") / "acasxu"
    net = xn.load(folder / "ACASXU_run2a_2_9_batch_2000.onnx")
    asked = xn.load_property(folder / "prop_3.vnnlib")
    text = xn.to_lean(xn.verify(net, asked).certificate)
    proof, claim = text.rsplit("theorem claim", 1)
    false = f"{proof}theorem claim{claim.replace('¬ (', '(')}"
    with ThreadPoolExecutor(2) as pool:
        (is_true, accepting), (is_false, refusing) = pool.map(
            partial(run_lean, context), (text, false)
        )
    assert is_true and not is_false
    return Measured(accepting, refusing)
