"""The models of each protocol. To add one, add a line."""

from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from sklearn_tefd.classifiers import KELMClassifier
from sklearn_tefd.features import XGBImportanceSelector
from sklearn_tefd.model_selection import AVSSASearchCV
from sklearn_tefd.pipeline import Pipeline, make_xgb_avssa_kelm

_PAPER_SEARCH = make_xgb_avssa_kelm()[-1]
_BY_FOREST = SelectFromModel(RandomForestClassifier(random_state=0))
_BY_SVM = SelectFromModel(LinearSVC(dual=False))
_HEADLINE = [XGBImportanceSelector(), AVSSASearchCV(KELMClassifier())]

PER_FAULT = {
    "kelm": KELMClassifier(),
    "avssa-kelm": _PAPER_SEARCH,
    "xgb-kelm": Pipeline([XGBImportanceSelector(), KELMClassifier()]),
    "rf-avssa-kelm": Pipeline([_BY_FOREST, _PAPER_SEARCH]),
    "svm-avssa-kelm": Pipeline([StandardScaler(), _BY_SVM, _PAPER_SEARCH]),
    "xgb-avssa-kelm": make_xgb_avssa_kelm(),
    "headline": Pipeline(_HEADLINE),
}
