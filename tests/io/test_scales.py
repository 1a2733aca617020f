import random
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from conceptlayers.io.groups import parse_groups
from conceptlayers.themes.grouping import Groups


def grouped(values, name="by"):
    return Groups.of(pd.Series(values, name=name), np.ones(len(values), bool))


@pytest.mark.parametrize(
    "scale",
    [
        "1 star|2 stars|3 stars|4 stars|5 stars",
        "1.0 out of 5 stars|2.5 out of 5 stars|5.0 out of 5 stars",
        "1/10|2/10|10/10",
        "★|★★|★★★",
        "0 - Not likely|1|2|3|9|10 - Very likely",
        "1 = Poor|2 = Fair|3 = Good",
        "1|1.5|2.25|2.5|5 (best)",
        "Under 18|18-24|25 to 34|65+",
        "Less than $25,000|$25,000 - $49,999|$100k-$150k|$200,000 or more",
        "Less than 6 months|6-12 months|1-2 years|More than 2 years",
        "Strongly disagree|Disagree|Neither agree nor disagree|Agree|Strongly Agree",
        "Disagree|Somewhat disagree|Neutral|Somewhat agree|Agree",
        "Very dissatisfied|Dissatisfied|Satisfied|Very satisfied",
        "Not at all likely|Not so likely|Somewhat likely|Very likely|Extremely likely",
        "Not at all|Slightly|Moderately|Very|Extremely",
        "Very difficult|Difficult|Easy|Very easy",
        "Never|Rarely|Sometimes|Often|Always",
        "Poor|Fair|Good|Very good|Excellent",
        "negative|neutral|positive",
        "2.1|2.2|2.9|2.10",
        "2.9|2.10|2.11",
        "1.9.0|1.10.0-beta|1.10.0|2.0",
        "2.1|2.2|2.2.1",
        "v1.2|v1.11|v2",
    ],
)
def test_a_scale_has_its_own_order(scale, caplog):
    points = scale.split("|")
    values = [point for n, point in enumerate(points) for _ in range(1 + n * 7 % 3)]
    random.Random(0).shuffle(values)
    groups = grouped(values)
    assert (groups.kind, groups.labels) == ("ordered", points)
    assert [points[place] for place in groups.of_text] == values
    assert not caplog.text


@pytest.mark.parametrize(
    "values",
    [
        "Paris|Berlin|Rome",
        "Paid|Unpaid",
        "Store 1|Store 2|Store 10",
        "500 MB|1 GB|2 TB",
        "10 Downing Street|221 Baker Street",
        "Yes|No|Don't know",
        "Good|Slow|Very slow",
        "Paris|Neutral",
        "007|012|7",
    ],
)
def test_other_categories_have_none(values):
    groups = grouped(values.split("|"))
    assert (groups.kind, set(groups.labels)) == ("categories", set(values.split("|")))


@pytest.mark.parametrize(
    "answer",
    ["Don't know", "I don\u2019t know", "Prefer not to say", "Not applicable", "Haven't used it"],
)
@pytest.mark.parametrize("scale", [["1", "2", "10"], ["Disagree", "Neutral", "Agree"]])
def test_no_answer_is_in_no_group_and_a_note_says_so(scale, answer, caplog):
    groups = grouped([answer, *scale, "n/a"])
    assert (groups.labels, groups.of_text.tolist()) == (scale, [-1, 0, 1, 2, -1])
    assert f"texts with {answer!r} are in no group" in caplog.text


def test_a_name_tells_versions_from_decimals():
    assert grouped(["2.11", "2.9"], "app_version").labels == ["2.9", "2.11"]
    assert grouped(["2.11", "2.9"], "conversion").labels == ["2.11", "2.9"]
    assert grouped(["4.5", "4.50", "3.10", "3.05"], "price").labels == ["3.05", "3.1", "4.5"]
    assert grouped(["31.12.2025", "30.11.2025"], "release").kind == "dates"


def test_a_long_scale_is_cut_into_ranges():
    groups = grouped([f"2.{n}" for n in range(25)])
    assert groups.labels == [f"2.{n} to 2.{n + 4}" for n in range(0, 25, 5)]
    assert groups.of_text.tolist() == [n // 5 for n in range(25)]


@pytest.mark.parametrize(
    "zone",
    [
        " Europe/Berlin",
        "+01:00[Europe/Berlin]",
        " America/Argentina/Buenos_Aires",
        " America/Port-au-Prince",
        " US/Eastern",
        " Etc/GMT+1",
        " +0100 CET",
        " ET",
        " Pacific Standard Time",
    ],
)
def test_a_time_may_name_its_zone(zone):
    times = [f"2025-12-31 23:30:00{zone}", f"12/31/2025 11:30 PM{zone}"]
    assert parse_groups(times, "by").tolist() == [datetime(2025, 12, 31, 23, 30)] * 2
