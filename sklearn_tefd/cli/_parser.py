"""The command's arguments and help. It imports nothing slow."""

from argparse import ArgumentParser, RawDescriptionHelpFormatter
from typing import Any

from sklearn_tefd import __version__
from sklearn_tefd.cli._benchmark_parser import NOTES, add_benchmark_arguments


def make_parser() -> ArgumentParser:
    """Return the parser of the whole command."""
    parser = ArgumentParser(
        prog="sklearn-tefd",
        description="Detect and diagnose faults in industrial processes.",
        epilog="Each command has its own --help, with examples.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    _add_demo(commands)
    _add_benchmark(commands)
    return parser


def _command(
    commands: Any, name: str, summary: str, *examples: str, notes: str = ""
) -> ArgumentParser:
    return commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=notes + "examples:\n" + "\n".join(f"  {line}" for line in examples),
        formatter_class=RawDescriptionHelpFormatter,
    )


def _add_demo(commands: Any) -> None:
    _command(
        commands,
        "demo",
        "fit and score a model on a simulated reactor, offline",
        "sklearn-tefd demo",
    )


def _add_benchmark(commands: Any) -> None:
    parser = _command(
        commands,
        "benchmark",
        "score models on Tennessee Eastman, beside baselines and published figures",
        "sklearn-tefd benchmark per-fault --models xgb-avssa-kelm --faults 4 11",
        "sklearn-tefd benchmark per-fault -o table.csv",
        notes=NOTES,
    )
    add_benchmark_arguments(parser)
