"""What skl2onnx writes by default, against scikit-learn's own predictions."""

import numpy as np
import pytest
from scipy.special import softmax
from skl2onnx import to_onnx
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.svm import SVC, LinearSVC

import exactnn as xn
from tests.formats.onnx.models import approximately, floats, saved

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")

X = 3 * floats(30, 4) + 1
TWO, THREE = np.array(["no", "yes"] * 15), np.arange(30) % 3
SMALL = {"hidden_layer_sizes": (5,), "max_iter": 5, "random_state": 0}
PROBABLE = [make_pipeline(StandardScaler(), LogisticRegression()), MLPClassifier(**SMALL)]
either_width = pytest.mark.parametrize("dtype", ["float32", "float64"])


def converted(estimator, y, folder, dtype="float32"):
    fitted = clone(estimator).fit(X, y)
    return fitted, saved(to_onnx(fitted, X[:1].astype(dtype)), folder)


def assert_gives(net, expected, after=lambda scores: scores):
    found = [after(approximately(net, point)) for point in X]
    np.testing.assert_allclose(found, expected.reshape(len(X), -1), atol=1e-5)


@either_width
@pytest.mark.parametrize(
    ("estimator", "y"),
    [
        (LinearRegression(), floats(30, 2)),
        (make_pipeline(StandardScaler(), LinearRegression()), floats(30)),
        (MLPRegressor(**SMALL), floats(30)),
    ],
)
def test_a_regressor_gives_its_predictions(estimator, y, dtype, tmp_path):
    fitted, path = converted(estimator, y, tmp_path, dtype)
    assert_gives(xn.load(path), fitted.predict(X))


@either_width
@pytest.mark.parametrize("estimator", PROBABLE)
def test_the_probabilities_of_two_classes_are_last_sigmoids(estimator, dtype, tmp_path):
    fitted, path = converted(estimator, TWO, tmp_path, dtype)
    net = xn.load(path)
    assert_gives(net, fitted.predict_proba(X))
    assert [unit.kind for unit in net.layers[-1].activations] == ["sigmoid"] * 2
    assert not any(unit.is_smooth for layer in net.layers[:-1] for unit in layer.groups)
    assert net.notes == (
        "the label 'output_label' was left out",
        "the classes are, in order, no, yes",
    )


@either_width
@pytest.mark.parametrize("estimator", PROBABLE)
def test_the_softmax_of_more_classes_is_dropped_on_request(estimator, dtype, tmp_path):
    fitted, path = converted(estimator, THREE, tmp_path, dtype)
    with pytest.raises(xn.Unsupported, match="drop_softmax=True"):
        xn.load(path)
    assert_gives(xn.load(path, drop_softmax=True), fitted.predict_proba(X), softmax)


@pytest.mark.parametrize("y", [TWO, THREE])
@pytest.mark.parametrize("estimator", [LinearSVC(), RidgeClassifier()])
def test_a_classifier_without_probabilities_gives_its_scores(estimator, y, tmp_path):
    fitted, path = converted(estimator, y, tmp_path)
    assert_gives(xn.load(path), fitted.decision_function(X))


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (SVC(kernel="linear"), "from_sklearn reads it"),
        (make_pipeline(Normalizer("l1"), LogisticRegression()), "divisor depends on the inputs"),
    ],
)
def test_other_estimators_are_refused(estimator, message, tmp_path):
    with pytest.raises(xn.Unsupported, match=message):
        xn.load(converted(estimator, TWO, tmp_path)[1])
