"""``sklearn-tefd benchmark``"""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib.util import find_spec
from pathlib import Path

from joblib import parallel_config

from sklearn_tefd.cli.protocols import PROTOCOLS, Settings, run_protocol


def run(arguments: Namespace) -> None:
    """Print a protocol's table, and save it if asked."""
    if arguments.list:
        print(*PROTOCOLS[arguments.protocol].models, sep="\n")
        return
    if arguments.output and not arguments.output.parent.is_dir():
        raise OSError(f"The folder {arguments.output.parent} does not exist.")
    if arguments.output and arguments.output.resolve() in map(
        Path.resolve, arguments.files or ()
    ):
        raise ValueError(f"{arguments.output} is an input, and would be overwritten.")
    settings = Settings(
        arguments.faults, arguments.n_jobs, arguments.files, arguments.runs
    )
    with _cluster(arguments.scheduler) if arguments.scheduler else nullcontext():
        table = run_protocol(arguments.protocol, arguments.models, settings)
    for model in table.columns.unique("model"):
        text = table[model].to_string(float_format="{:.3f}".format, na_rep="-")
        print(f"{model}\n{text}\n")
    if arguments.output:
        table.set_axis(table.columns.map(" ".join), axis=1).to_csv(arguments.output)


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    if not find_spec("distributed"):
        raise ValueError("--scheduler needs Dask. Run: pip install 'dask[distributed]'")
    from distributed import Client

    with Client(address), parallel_config(backend="dask"):
        yield
