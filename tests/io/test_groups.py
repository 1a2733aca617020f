from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptlayers.errors import InputError
from conceptlayers.io.groups import parse_groups

SEEDED = settings(derandomize=True, deadline=None, max_examples=60)


def parsed(values, name="by"):
    groups = parse_groups(values, name)
    assert isinstance(groups.index, pd.RangeIndex) and groups.index.start == 0
    assert str(groups.dtype) in ("datetime64[us]", "float64", "category")
    return [None if pd.isna(value) else value for value in groups]


EVE = datetime(2025, 12, 31)
NIGHT = datetime(2025, 12, 31, 23, 30)
EAST = timezone(timedelta(hours=9))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["2025-12-31", " 2025/12/31", "20251231", "31 Dec 2025", "31-Dec-25"], [EVE] * 5),
        (["December 31, 2025", "Wednesday, 31st of December 2025", "31. 12. 2025"], [EVE] * 3),
        (["31/12/25", "31.12.25", "12/31/2025"], [EVE] * 3),
        (["2025-12-31T23:30:00Z", "2025-12-31 23:30-05:00", "12/31/25 11:30 PM"], [NIGHT] * 3),
        (["Wed, 31 Dec 2025 23:30:00 GMT", "Wed Dec 31 23:30:00 +0000 2025"], [NIGHT] * 2),
        (["Dec 31, 2025 at 11:30pm EST", "2025/12/31 11:30:00 p.m. GMT+1"], [NIGHT] * 2),
        (["2025-12-31T23:30Z", "", "2025-12-31 23:30:00-05:00", None], [NIGHT, None] * 2),
        (pd.Series(["2025-12-31", "", None], dtype=object), [EVE, None, None]),
        (["2026-01", "1/2026", "Jan 2026", "Jan-26"], [datetime(2026, 1, 1)] * 4),
        (["03/01/2026", "31/12/2025"], [datetime(2026, 1, 3), EVE]),
        (["03/01/2026", "12/31/2025"], [datetime(2026, 3, 1), EVE]),
        (["03-01-99", "31-12-98"], [datetime(1999, 1, 3), datetime(1998, 12, 31)]),
        (["01/01/2026", "NA", "", None, "-"], [datetime(2026, 1, 1), *[None] * 4]),
        ([date(2025, 12, 31), pd.NaT, "n/a"], [EVE, None, None]),
        ([NIGHT.replace(tzinfo=EAST), NIGHT.replace(tzinfo=UTC), NIGHT], [NIGHT] * 3),
        (pd.Series([NIGHT, None], index=[7, 3]).dt.tz_localize("Asia/Tokyo"), [NIGHT, None]),
        (pd.PeriodIndex(["2025Q4", None], freq="Q"), [datetime(2025, 10, 1), None]),
        (np.array(["2025-12-31", "NaT"], dtype="datetime64[D]"), [EVE, None]),
        (pa.chunked_array([[date(2025, 12, 31), None]]), [EVE, None]),
        (pd.Series([date(2025, 12, 31), None], dtype="date32[pyarrow]"), [EVE, None]),
        (["4", "4.0", " 4,5", "null", " ", "\u22121", "1e3"], [4, 4, 4.5, None, None, -1, 1000]),
        (["1,234", "0.5", "1,23,456"], [1234, 0.5, 123456]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1.234", "0.125"], [1.234, 0.125]),
        (["1\u00a0234,5", "1'234", ".5"], [1234.5, 1234, 0.5]),
        (["$5", "$1,200.50", "7"], [5, 1200.5, 7]),
        (["2024", "2025", "20251231"], [2024, 2025, 20251231]),
        ([1.234, np.nan, "", Decimal("2.500")], [1.234, None, None, 2.5]),
        (pd.array([1, None], dtype="Int64"), [1, None]),
        (iter(range(2)), [0, 1]),
        (["paris.", "Paris ", "Paris", "NA", "\t"], ["Paris", "Paris", "Paris", "NA", None]),
        (["Caf\u00e9", "Caf\u00e9", "CAFE\u0301"], ["Café"] * 3),
        ([True, None, False], ["True", None, "False"]),
    ],
)
def test_values_as_people_spell_them(values, expected):
    assert parsed(values) == expected


@pytest.mark.parametrize(
    "values",
    [
        ["007", "7", "12"],
        ["9007199254740993", "9007199254740992"],
        ["May", "June", "Mon"],
        ["May 3", "Mar 4"],
        ["1-10", "11-49", "50-99"],
        ["1.2.10", "1.2.11", "1.2.9"],
        ["$5", "€5"],
        ["12:30", "13:45"],
        ["NA", "-"],
        ["a", "b", "1", "2"],
    ],
)
def test_what_only_resembles_dates_or_numbers_stays_as_typed(values):
    assert parsed(values) == values


@pytest.mark.parametrize("count", ["46022", "1767139200", "1767139200000"])
def test_counted_days_and_seconds_are_dates_only_under_the_name_of_one(count):
    assert parsed([count, ""], "review_date") == [EVE, None]
    assert parsed([count], "candidate") == [int(count)]
    assert parsed([count, "12"], "time") == [int(count), 12]


def test_a_categorical_stays_one_and_keeps_its_order():
    given = pd.Categorical(["high", "low", "Low", "low"], ["low", "Low", "mid", "high"], True)
    groups = parse_groups(given, "by")
    assert groups.tolist() == ["high", "low", "low", "low"]
    assert groups.cat.ordered and list(groups.cat.categories) == ["low", "high"]
    assert parsed(pd.Categorical(["1", "2", "3+"])) == ["1", "2", "3+"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["01/01/2026", "03/01/2026"], "row 2: '03/01/2026' may be 2026-01-03 or 2026-03-01; wr"),
        (["31/12/2025", "12/31/2025", "1/2/2026"], "row 3: '1/2/2026' may be"),
        (["3 Jan 2026", "03/01/2026"], "row 2: '03/01/2026' may be"),
        (["24-12-25"], "may be 2024-12-25 or 2025-12-24"),
        (["2026-01-03", "2026-01-03", "2026-02-30"], "row 3: '2026-02-30' is no date"),
        (["2026-01-03", None, "2026-01-04", "soon"], "row 4: 'soon' is no date.*like 2026-01-31"),
        (["999", "1,234"], "row 2: '1,234' may be 1.234 or 1234; write"),
        (["1.5", "1,5", "1.234"], "row 3: '1.234' may be"),
        (["4", "4", "five"], "row 3: 'five' is no number.*empty it"),
        ([1.0, 2.0, np.inf], "row 3: 'inf' is no number"),
        (["", None], "has no values"),
        ([], "has no values"),
        ("stars", "a value for each text"),
        (pd.DataFrame({"a": [1]}), "a value for each text"),
        ([["a"], ["b"]], "not a list"),
    ],
)
def test_a_doubt_names_the_value_and_its_row(values, message):
    with pytest.raises(InputError, match=f"^stars.*{message}"):
        parse_groups(values, "stars")


DAYS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%d %b %Y", "%B %d, %Y"]
TIMES = [" %H:%M", " %I:%M %p", " %H:%M:%S+0200"]
MOMENTS = st.datetimes(datetime(1990, 1, 1), datetime(2025, 12, 31)).map(
    lambda moment: moment.replace(second=0, microsecond=0)
)


@pytest.mark.parametrize("day", DAYS)
@SEEDED
@given(st.lists(MOMENTS, min_size=1, max_size=4), st.sampled_from(TIMES))
def test_dates_are_right_or_in_doubt(day, moments, time):
    try:
        assert parsed([moment.strftime(day + time) for moment in moments]) == moments
    except InputError as error:
        assert "may be" in str(error)
        assert day == "%m-%d-%y" or all(moment.day <= 12 for moment in moments)


@pytest.mark.parametrize("marks", [",.", ".,", " ,", "'."])
@SEEDED
@given(st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=4), st.integers(0, 4))
def test_numbers_are_right_or_in_doubt(marks, wholes, decimals):
    numbers = [whole / 10**decimals for whole in wholes]
    cells = [f"{each:,.{decimals}f}".translate(str.maketrans(",.", marks)) for each in numbers]
    try:
        assert parsed(cells) == numbers
    except InputError as error:
        assert "may be" in str(error) and decimals in (0, 3)


PIECES = st.sampled_from([*"0129 ,.-/:eT%$\u0663²", "31", "2026", "Jan", "pm", "NA"])


@settings(SEEDED, max_examples=300)
@given(st.lists(st.lists(PIECES, max_size=7).map("".join), max_size=3))
def test_any_cells_give_a_value_each_or_a_message(cells):
    try:
        assert len(parsed(cells)) == len(cells)
    except InputError as error:
        assert str(error).startswith("by")
