"""Fitted estimators, against their own predictions."""

import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model, preprocessing, svm
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline

import exactnn as xn

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X, FRESH = np.random.default_rng(0).normal(3, 2, (2, 30, 3))
NUMBERS, TWO, THREE = X[:, :2] ** 2, np.arange(30) % 2, np.arange(30) % 3
SMALL = {"hidden_layer_sizes": (4, 3), "max_iter": 5, "random_state": 0}
SCALERS = [
    *(preprocessing.StandardScaler(), preprocessing.StandardScaler(with_mean=False)),
    *(preprocessing.MinMaxScaler(), preprocessing.MinMaxScaler((-1, 0.5), clip=True)),
    *(preprocessing.MaxAbsScaler(), preprocessing.RobustScaler()),
]


def outputs(estimator):
    return np.array(xn.from_sklearn(estimator).evaluate(FRESH), float)


@pytest.mark.parametrize(
    ("estimator", "targets"),
    [
        (MLPRegressor(**SMALL), NUMBERS),
        (MLPRegressor(**SMALL, activation="identity"), NUMBERS[:, 0]),
        (linear_model.LinearRegression(), NUMBERS),
        (linear_model.Ridge(fit_intercept=False), NUMBERS[:, 0]),
        (linear_model.TweedieRegressor(), NUMBERS[:, 0]),
        (svm.SVR(kernel="linear"), NUMBERS[:, 0]),
        (linear_model.LogisticRegression(), THREE),
        (linear_model.TweedieRegressor(power=1, link="identity"), NUMBERS[:, 0] + 9),
        (linear_model.Perceptron(), TWO),
        (linear_model.SGDOneClassSVM(), TWO),
        (svm.LinearSVC(), THREE),
        (svm.SVC(kernel="linear"), TWO),
        (LinearDiscriminantAnalysis(), THREE),
        *((make_pipeline(scaler, MLPRegressor(**SMALL)), NUMBERS) for scaler in SCALERS),
    ],
)
def test_agrees_with_the_estimator(estimator, targets):
    estimator.fit(X, targets)
    expected = getattr(estimator, "decision_function", estimator.predict)(FRESH)
    np.testing.assert_allclose(outputs(estimator), expected.reshape(30, -1), atol=1e-10)


def test_a_classifier_gives_its_scores_and_says_so():
    many, two = (MLPClassifier(**SMALL).fit(X, labels) for labels in (THREE, TWO))
    powers = np.exp(outputs(many))
    np.testing.assert_allclose(powers / powers.sum(1, keepdims=True), many.predict_proba(FRESH))
    np.testing.assert_allclose(1 / (1 + np.exp(-outputs(two))), two.predict_proba(FRESH)[:, 1:])
    assert "scores of the classes 0, 1, 2" in str(xn.from_sklearn(many))
    assert "above 0 for the class 1" in str(xn.from_sklearn(two))


@pytest.mark.parametrize(("name", "kind"), [("logistic", "sigmoid"), ("tanh", "tanh")])
def test_smooth_units_and_every_bit_are_kept(name, kind):
    mlp = MLPRegressor(**SMALL, activation=name).fit(X, NUMBERS)
    options = {"activation": kind, "transposed": True, "floats": "binary"}
    assert xn.from_sklearn(mlp) == xn.Network.from_layers(
        zip(mlp.coefs_, mlp.intercepts_), **options
    )


def test_a_frames_columns_name_the_inputs():
    fitted = linear_model.Ridge().fit(pd.DataFrame(X, columns=["age", "mass", "dose"]), TWO)
    assert xn.from_sklearn(fitted).input_names == ("age", "mass", "dose")


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (svm.SVC(), "neither an MLP nor a linear model"),
        (PLSRegression(1), "neither an MLP nor a linear model"),
        (svm.SVC(kernel="linear"), "voted on in pairs"),
        (linear_model.PoissonRegressor(), "exponential"),
        (make_pipeline(preprocessing.Normalizer(), linear_model.Ridge()), "Normalizer: only"),
    ],
)
def test_refusals_name_the_cause(estimator, message):
    with pytest.raises(xn.InputError, match="takes a fitted estimator"):
        xn.from_sklearn(estimator)
    with pytest.raises(xn.Unsupported, match=message):
        xn.from_sklearn(estimator.fit(X, THREE))


def test_a_subclass_that_predicts_in_its_own_way_is_refused():
    class Renamed(linear_model.Ridge):
        pass

    class Positive(linear_model.Ridge):
        def predict(self, rows):
            return super().predict(rows).clip(0)

    assert xn.from_sklearn(Renamed().fit(X, TWO)).shape == (3, 1)
    for estimator in (Positive(), make_pipeline(preprocessing.StandardScaler(), Positive())):
        with pytest.raises(xn.Unsupported, match="Positive has its own predict"):
            xn.from_sklearn(estimator.fit(X, TWO))


@pytest.mark.parametrize(
    "estimator",
    [
        *(linear_model.PoissonRegressor(), linear_model.GammaRegressor()),
        *(linear_model.TweedieRegressor(power=1), linear_model.TweedieRegressor(link="log")),
    ],
)
def test_an_exponential_is_known_by_public_attributes(estimator):
    estimator.fit(X, NUMBERS[:, 0])
    for name in [name for name in vars(estimator) if name.startswith("_")]:
        delattr(estimator, name)
    with pytest.raises(xn.Unsupported, match="exponential"):
        xn.from_sklearn(estimator)


def test_a_class_or_a_broken_pipeline_is_explained():
    for given, message in [(Pipeline, "not the class"), (Pipeline([1, 2]), "Pipeline")]:
        with pytest.raises(xn.InputError, match=message):
            xn.from_sklearn(given)


@pytest.mark.parametrize("attribute", ["n_features_in_", "feature_names_in_", "classes_", "coef_"])
def test_an_attribute_that_was_overwritten_is_explained(attribute):
    model = linear_model.LogisticRegression().fit(X, THREE)
    setattr(model, attribute, None)
    with pytest.raises(xn.InputError, match="LogisticRegression"):
        xn.from_sklearn(model)
