"""The command's arguments and help. It imports nothing slow."""

from argparse import ArgumentParser, RawDescriptionHelpFormatter
from pathlib import Path
from typing import Any

from sklearn_tefd import __version__

PROTOCOLS = {
    "per-fault": "normal against one fault at a time, as in the first paper",
}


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
    listing = "".join(f"  {name:<12}{text}\n" for name, text in PROTOCOLS.items())
    parser = _command(
        commands,
        "benchmark",
        "score models on Tennessee Eastman, beside baselines and published figures",
        "sklearn-tefd benchmark per-fault --models xgb-avssa-kelm --faults 4 11",
        "sklearn-tefd benchmark per-fault -o table.csv",
        notes=f"protocols:\n{listing}\n",
    )
    add = parser.add_argument
    add(
        "protocol",
        nargs="?",
        default="per-fault",
        choices=PROTOCOLS,
        metavar="PROTOCOL",
    )
    add("--models", nargs="+", metavar="NAME", help="default: all of the protocol's")
    add("--list", action="store_true", help="name the protocol's models, and stop")
    add("--faults", nargs="+", type=int, metavar="N", help="default: all")
    add("--n-jobs", type=int, metavar="N", help="faults or models to run at once")
    add("-o", "--output", type=Path, metavar="CSV", help="also save the table")
