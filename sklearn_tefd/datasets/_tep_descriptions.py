"""What the Tennessee Eastman columns and faults are (Downs and Vogel, 1993)."""

import pandas as pd

_CONTINUOUS = [
    ("Feed of A, stream 1", "kscmh"),
    ("Feed of D, stream 2", "kg/h"),
    ("Feed of E, stream 3", "kg/h"),
    ("Feed of A and C, stream 4", "kscmh"),
    ("Recycle flow, stream 8", "kscmh"),
    ("Total reactor feed, stream 6", "kscmh"),
    ("Reactor pressure", "kPa gauge"),
    ("Reactor level", "%"),
    ("Reactor temperature", "degC"),
    ("Purge flow, stream 9", "kscmh"),
    ("Separator temperature", "degC"),
    ("Separator level", "%"),
    ("Separator pressure", "kPa gauge"),
    ("Separator underflow, stream 10", "m3/h"),
    ("Stripper level", "%"),
    ("Stripper pressure", "kPa gauge"),
    ("Stripper underflow, stream 11", "m3/h"),
    ("Stripper temperature", "degC"),
    ("Stripper steam flow", "kg/h"),
    ("Compressor work", "kW"),
    ("Cooling water leaving the reactor", "degC"),
    ("Cooling water leaving the separator", "degC"),
]
_ANALYSERS = [
    ("reactor feed", "ABCDEF", 6),
    ("purge", "ABCDEFGH", 6),
    ("product", "DEFGH", 15),
]
_VALVES = [
    "D feed",
    "E feed",
    "A feed",
    "A and C feed",
    "Compressor recycle",
    "Purge",
    "Separator liquid",
    "Stripper product",
    "Stripper steam",
    "Reactor cooling water",
    "Condenser cooling water",
]
_FAULTS = [
    ("Normal operation", "none"),
    ("Ratio of A to C in stream 4, with B unchanged", "step"),
    ("Share of B in stream 4, with the ratio of A to C unchanged", "step"),
    ("Temperature of the D feed", "step"),
    ("Temperature of the reactor's cooling water supply", "step"),
    ("Temperature of the condenser's cooling water supply", "step"),
    ("Loss of the A feed", "step"),
    ("Loss of pressure in the C header", "step"),
    ("Shares of A, B and C in stream 4", "random variation"),
    ("Temperature of the D feed", "random variation"),
    ("Temperature of the C feed", "random variation"),
    ("Temperature of the reactor's cooling water supply", "random variation"),
    ("Temperature of the condenser's cooling water supply", "random variation"),
    ("Reaction kinetics", "drift"),
    ("Reactor cooling water valve", "sticking valve"),
    ("Condenser cooling water valve", "sticking valve"),
    *[("Not disclosed", "unknown")] * 5,
    ("Valve of stream 4", "stuck valve"),
]

COLUMNS = [f"xmeas_{i}" for i in range(1, 42)] + [f"xmv_{i}" for i in range(1, 12)]


def describe_variables() -> pd.DataFrame:
    """Return each column's description, unit and minutes between updates."""
    rows = [(description, unit, 3) for description, unit in _CONTINUOUS]
    for stream, components, minutes in _ANALYSERS:
        rows += [(f"{part} in the {stream}", "mol %", minutes) for part in components]
    rows += [(f"{valve} valve", "%", 3) for valve in _VALVES]
    index = pd.Index(COLUMNS, name="variable")
    return pd.DataFrame(rows, index, ["description", "unit", "update_minutes"])


def describe_faults() -> pd.DataFrame:
    """Return each label's description and kind."""
    return pd.DataFrame(_FAULTS, columns=["description", "kind"]).rename_axis("fault")
