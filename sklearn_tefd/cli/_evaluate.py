"""``sklearn-tefd evaluate``"""

from argparse import Namespace

import pandas as pd

from sklearn_tefd.cli._inputs import load_diagnoser, read_files, sensors_of
from sklearn_tefd.cli._outputs import check_outputs, save_report
from sklearn_tefd.cli._results import print_evaluation
from sklearn_tefd.io import ProcessData
from sklearn_tefd.metrics import evaluate_diagnoser
from sklearn_tefd.monitoring import FaultDiagnoser


def run(arguments: Namespace) -> None:
    """Print a model's results on some files, and write the report if asked."""
    check_outputs(arguments, arguments.report)
    model = load_diagnoser(arguments.model)
    data = read_files(
        arguments, normal_label=model.normal_label, classes=model.classes_.tolist()
    )
    X, y = sensors_of(model, data), _labels_for(model, data)
    result = evaluate_diagnoser(model, X, y)
    print_evaluation(result, names_faults=model.estimator_ is not None)
    if arguments.report:
        more = " and others" if len(arguments.files) > 1 else ""
        title = f"{arguments.model.name} on {arguments.files[0].name}{more}"
        save_report(arguments.report, model, X, y, summary=data.summary, title=title)


def _labels_for(model: FaultDiagnoser, data: ProcessData) -> pd.Series | None:
    """Return the labels as the model has them; one word in a file makes all text."""
    if data.y is None:
        return None
    known = {str(label): label for label in model.classes_.tolist()}
    known[str(data.normal_label)] = model.normal_label
    return data.y.map({k: known.get(str(k), k) for k in data.y.unique().tolist()})
