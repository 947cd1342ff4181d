import gc
import pickle

import numpy as np
import pandas
import pytest
import spacy
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import check_is_fitted

import seqloom
from seqloom.integrations.sklearn import TextClassifier
from seqloom.runtime.model import engine_of
from tests import samples

ROWS = samples.class_rows(120)
TEXTS = [row["text"] for row in ROWS]


def test_cross_validation_of_a_pipeline():
    pipeline = make_pipeline(FunctionTransformer(lambda frame: frame[["note"]]), TextClassifier(settings=samples.QUICK))
    pipeline.set_params(textclassifier__epochs=np.int64(2))
    scores = cross_val_score(pipeline, pandas.DataFrame({"note": TEXTS}), [row["label"] for row in ROWS], cv=2)
    assert min(scores) > 0.8


def test_classes_keep_their_type_and_order_and_a_pickle_outlives_the_model():
    y = np.array([{"food": 10, "sport": 9, "01": -1}[row["label"]] for row in ROWS])
    fitted = TextClassifier(settings=samples.QUICK, random_state=1).fit(TEXTS, y)
    scores, saved = fitted.predict_proba(TEXTS), pickle.dumps(fitted)
    assert fitted.classes_.tolist() == [-1, 9, 10]
    assert (fitted.classes_[scores.argmax(axis=1)] == y).mean() > 0.95
    np.testing.assert_allclose(scores.sum(axis=1), 1)
    assert fitted.predict([]).shape == (0,)
    with pytest.raises(NotFittedError):
        clone(fitted).predict(TEXTS)
    folder = engine_of(fitted.model_).folder.path
    del fitted
    gc.collect()
    assert not folder.exists()
    np.testing.assert_array_equal(pickle.loads(saved).predict_proba(TEXTS), scores)


@pytest.mark.parametrize(
    ("X", "cause"), [(np.eye(2), "no vectorizer"), ("ab", "list of texts"), (["a", None], "row 1")]
)
def test_what_is_no_text_is_refused(X, cause):
    with pytest.raises(seqloom.InputError, match=cause):
        TextClassifier().fit(X, [0, 1])


def entities(doc):
    return [(entity.text, entity.label_) for entity in doc.ents]


def test_spacy_finds_the_component_and_earlier_entities_win(tagger, models):
    text = "we saw Omar Reyes in New York"
    for overwrite, second in ((False, ("York", "OWN")), (True, ("New York", "LOC"))):
        nlp = spacy.blank("en")
        nlp.add_pipe("entity_ruler").add_patterns([{"label": "OWN", "pattern": "York"}])
        nlp.add_pipe("seqloom", config={"model": str(models / "tagger"), "overwrite": overwrite})
        assert list(map(entities, nlp.pipe([text, "", text]))) == [entities(nlp(text)), [], entities(nlp(text))]
        assert entities(nlp(text)) == [("Omar Reyes", "PER"), second]


def test_a_saved_pipeline_brings_its_model(tagger, tmp_path):
    tagger.save(tmp_path / "model")
    nlp = spacy.blank("zh")
    nlp.add_pipe("seqloom", config={"model": str(tmp_path / "model")})
    nlp.to_disk(tmp_path / "pipeline")
    (tmp_path / "model").rename(tmp_path / "gone")
    assert entities(spacy.load(tmp_path / "pipeline")("我們 去 台北")) == [("台北", "LOC")]


def test_a_pipeline_goes_through_bytes_with_its_model(tagger, models):
    before, after = spacy.blank("en"), spacy.blank("en")
    before.add_pipe("seqloom", config={"model": str(models / "tagger")})
    after.add_pipe("seqloom", config={"model": "./not/here"})
    assert [each.text for each in after.from_bytes(before.to_bytes())("we saw Ada in Oslo").ents] == ["Ada", "Oslo"]


def test_an_estimator_whose_training_failed_is_not_fitted():
    estimator = TextClassifier(encoder="no such")
    with pytest.raises(seqloom.InputError):
        estimator.fit(["a", "b"], [0, 1])
    with pytest.raises(NotFittedError):
        check_is_fitted(estimator)
