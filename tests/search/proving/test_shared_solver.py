"""HiGHS has one scheduler for a process, and refuses a model that asks for other threads."""

import highspy
import numpy as np
import pytest

import exactnn as xn
from benchmarks import workloads


@pytest.fixture
def after_a_model_with():
    def start(threads):
        highspy.Highs.resetGlobalScheduler(True)
        model = highspy.Highs()
        model.setOptionValue("output_flag", False)
        model.setOptionValue("threads", threads)
        model.addVars(1, np.zeros(1), np.ones(1))
        assert model.run() == highspy.HighsStatus.kOk

    yield start
    highspy.Highs.resetGlobalScheduler(True)


def test_a_proof_does_not_depend_on_earlier_uses_of_highs(after_a_model_with, compiled):
    net, proofs = xn.Network.from_layers(workloads.floats((2, 12, 12, 1), seed=1)), []
    for threads in (1, 2):
        after_a_model_with(threads)
        proofs.append(xn.maximize(net, [(-1, 1)] * 2).certificate)
    assert proofs[0] == proofs[1]
