"""Several classes, and scikit-learn."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from tests.written import CAKE_NO_DOG, ROOT, cake_no_dog, draw, names
from vlp_asp import RuleClassifier

MIRROR = ROOT / "examples/mirror"


def test_two_classes():
    rows = draw(cake_no_dog, 60, seed=1)
    labels = ["party" if row["label"] else "dull" for row in rows]
    classifier = clone(RuleClassifier(grammar="cocologic", forbid=["xor"]))
    with pytest.raises(NotFittedError):
        classifier.predict(rows)
    assert cross_val_score(classifier, rows, labels, cv=3).tolist() == [1, 1, 1]
    assert cross_val_score(classifier, rows, labels, cv=3, scoring="roc_auc").tolist() == [1, 1, 1]
    assert classifier.fit(rows, labels).rule_.program == CAKE_NO_DOG
    assert pickle.loads(pickle.dumps(classifier)).predict(rows).tolist() == labels
    search = GridSearchCV(RuleClassifier(), {"grammar": ["bongard-hoi", "cocologic"]}, cv=2).fit(rows, labels)
    assert search.best_params_ == {"grammar": "cocologic"}


def test_its_parameters_are_the_options_of_solve():
    assert RuleClassifier(fast=True).get_params().items() >= {"fast": True, "time_limit": 10, "primitives": ()}.items()
    assert repr(RuleClassifier().set_params(miss_cost=2)) == "RuleClassifier(miss_cost=2)"
    with pytest.raises(TypeError, match=r"no parameter 'gramar'\. Did you mean 'grammar'"):
        RuleClassifier(gramar="spatial")


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("weights", "answer"), [((9, 1), 1), ((0.1, 9), 0), ((1e-9, 0), 1), ((0, 1), 0)])
def test_the_heavier_of_two_conflicting_samples_wins(weights, answer, classes):
    rows = [{"objects": [[word]]} for word in ("cat", "cat", "dog", "bird", "fish")][: 2 + classes]
    fitted = RuleClassifier().fit(rows, [1, 0, 1, 0, 2][: len(rows)], sample_weight=[*weights, 1, 1, 1][: len(rows)])
    assert fitted.predict(rows[:1]).tolist() == [answer]
    chances = fitted.predict_proba(rows)
    assert chances.sum(axis=1) == pytest.approx(1)
    assert (chances.argmax(axis=1) == fitted.predict(rows)).all()


@pytest.mark.parametrize("weights", [[1], [1, -1], [1, np.nan], [0, 1]])
def test_bad_weights(weights):
    with pytest.raises(ValueError, match="weight"):
        RuleClassifier().fit([{"objects": [["cat"]]}, {"objects": []}], [1, 0], sample_weight=weights)


def test_three_classes():
    rows = draw(cake_no_dog, 60)
    labels = np.array([0 if "cat" in names(row) else 1 if "dog" in names(row) else 2 for row in rows])
    classifier = RuleClassifier().fit(rows[:45], labels[:45])
    assert classifier.score(rows[45:], labels[45:]) == 1
    assert classifier.rule_.rules["0"].english == "there is a cat"
    assert (classifier.predict_proba(rows).argmax(axis=1) == labels).all()


def test_a_pipeline_over_pixels():
    files = sorted(MIRROR.glob("*tive/*.png"))
    to_arrays = FunctionTransformer(lambda paths: np.stack([np.asarray(Image.open(path)) for path in paths]))
    pipeline = make_pipeline(to_arrays, RuleClassifier(grammar=MIRROR / "mirror.vlp"))
    pipeline.fit(files, [file.parent.name for file in files])
    assert pipeline.predict([MIRROR / "query/positive/1.png", MIRROR / "query/negative/1.png"]).tolist() == [
        "positive",
        "negative",
    ]


def test_a_folder_with_one_subfolder_a_class(cli):
    classes = {"mirrored": ("positive", "123456"), "dark": ("negative", "1456"), "train": ("negative", "23")}
    for name, (side, numbers) in classes.items():
        Path("task", name).mkdir(parents=True)
        for number in numbers:
            shutil.copy(MIRROR / side / f"{number}.png", f"task/{name}")
    shutil.copytree(MIRROR / "query/positive", "task/query/mirrored")
    grammar = ("--grammar", MIRROR / "mirror.vlp")
    result = cli("solve", "task", *grammar, "--json").json
    assert result["classes"]["dark"]["program"] == "(is_dark IMG)"
    assert result["query"] == {"balanced_accuracy": 1}
    rows = cli("predict", "runs/task", "task/dark", "task/train", *grammar, "--json", "--link-into", "sorted").json
    assert [row["prediction"] for row in rows] == ["dark"] * 4 + ["train"] * 2
    assert len(list(Path("sorted/dark").iterdir())) == 4
