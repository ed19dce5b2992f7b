"""An evaluation's headline figures, in sentences."""

import math
from typing import TYPE_CHECKING

import pandas as pd

from sklearn_tefd._utils.words import count, duration, list_some, number, percent
from sklearn_tefd.metrics._missing import describe_missing

if TYPE_CHECKING:
    from sklearn_tefd.metrics._evaluation import Evaluation

_FAINT = 0.1  # false alarms alone can "catch" a long event


def findings(result: "Evaluation") -> dict[str, str]:
    """Answer the questions that the rows can answer."""
    if result.events is None:
        answers = {"How many alarms?": _how_many(result)}
    else:
        answers = {"How soon?": _how_soon(result), "How often wrong?": _wrong(result)}
    answers["Which sensors?"] = _which_sensors(result)
    if result.no_data_rate:
        answers["Was anything unseen?"] = (
            f"In {percent(result.no_data_rate)} of the rows most sensors had no value, "
            "so no alarm could be raised."
        )
    if missing := describe_missing(result.missing_rates):
        answers["Was any sensor missing?"] = missing
    return answers


def leading_sensors(shares: pd.Series) -> str:
    """Name up to three sensors with their shares, and none that is far behind."""
    leaders = shares.dropna().nlargest(3)
    leaders = leaders[leaders > leaders.max() / 20]
    return ", ".join(f"{name} ({share:.0%})" for name, share in leaders.items())


def _which_sensors(result: "Evaluation") -> str:
    episodes = result.episodes
    kinds = pd.Series("The alarms", episodes.index)
    if "false" in episodes:
        kinds = episodes["false"].map({False: "True alarms", True: "False alarms"})
    totals = result.episode_sensors.mul(episodes["n_rows"], axis=0).groupby(kinds).sum()
    sentences = [
        f"{kind} show most in {leading_sensors(total / total.sum())}."
        for kind, total in totals[::-1].iterrows()
    ]
    return " ".join(sentences) or "None, as there was no alarm."


def _how_many(result: "Evaluation") -> str:
    return (
        f"{count(len(result.episodes), 'alarm episode')}, covering "
        f"{percent(result.alarm_rate)} of the rows. With no list of true faults, "
        "delays and false alarms cannot be measured."
    )


def _how_soon(result: "Evaluation") -> str:
    events = result.events
    if events.empty:
        return "These rows hold no fault, so there is no delay to measure."
    caught = events[events["delay"].notna()]
    text = f"Caught {len(caught):,} of {count(len(events), 'event')}"
    if len(caught):
        rows, seconds = caught["delay"], caught["delay_seconds"]
        if rows.max() == 0:
            text += ", at the first faulty row"
        else:
            text += f", {duration(rows.mean(), seconds.mean())} after the onset"
        if rows.min() < rows.max():
            text += f" on average and {duration(rows.max(), seconds.max())} at worst"
    if n_missed := len(events) - len(caught):
        text += f"; {n_missed:,} never raised an alarm"
    text += (
        f". The alarm was on in {percent(result.detection_rate)} of the faulty rows."
    )
    rates = result.faults["detection_rate"]
    if faint := [str(fault) for fault in rates.index[(rates > 0) & (rates < _FAINT)]]:
        names = list_some(faint)
        text += (
            f" For {'fault' if len(faint) == 1 else 'faults'} {names} it was on in "
            f"under {_FAINT:.0%} of the rows, which may be chance."
        )
    if n_early := events["already_alarmed"].sum():
        text += (
            f" In {count(n_early, 'event')} it was already on before the onset, so a "
            "delay of zero there proves little."
        )
    return text


def _wrong(result: "Evaluation") -> str:
    if math.isnan(result.false_alarm_rate):
        text = "These rows hold no normal operation, so false alarms cannot be counted."
    else:
        text = count(result.episodes["false"].sum(), "false-alarm episode")
        if result.false_episodes_per_day > 0:
            per_day = number(result.false_episodes_per_day)
            text += f", or {per_day} per day of normal operation"
        share = percent(result.false_alarm_rate)
        text += f". The alarm was on in {share} of the normal rows."
    if not math.isnan(result.diagnosis_rate):
        text += (
            " Of the rows with a fault that the model had learnt, "
            f"{percent(result.diagnosis_rate)} were alarmed under the right name."
        )
    if result.doubted_rate > 0:
        text += (
            f" That is {percent(result.diagnosis_rate - result.doubted_rate)} named "
            f"outright, and {percent(result.doubted_rate)} called unknown with the "
            "right fault as the likeliest."
        )
    return text
