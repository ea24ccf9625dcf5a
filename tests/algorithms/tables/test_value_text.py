"""Numbers and dates that are read one value at a time."""

import datetime
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from isopleth.algorithms.tables.date_text import days_of, month_first_vote
from isopleth.algorithms.tables.number_text import number_of


@given(st.floats(-1e200, 1e200).filter(lambda number: not 0 < abs(number) < 1e-200))
def test_a_number_reads_as_python_wrote_it(number):
    assert number_of(repr(number)) == pytest.approx(number, rel=1e-14)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *[
            ("1,234.50", 1234.5),
            ("1.234,50", 1234.5),
            ("1,234", 1234),
            ("1.234.567", 1234567),
            ("12,5", 12.5),
        ],
        *[("1,23,456", 123456), ("-$ 7", -7), (".5", 0.5), ("007", 7), ("40 %", 40), ("1.500", 1.5)],
        *[("1,200.50-", -1200.5), ("($7.25)", -7.25)],
    ],
)
def test_numbers_as_people_write_them(text, number):
    assert number_of(text) == number


@pytest.mark.parametrize(
    "text", ["", "-", ".", "1.2.3", "12 mill lane", "1-2", "1e999", "9" * 60, "1,2,3", "()", "(1"]
)
def test_other_text_is_no_number(text):
    assert math.isnan(number_of(text))


@given(
    st.datetimes(datetime.datetime(1600, 1, 1), datetime.datetime(2099, 1, 1)),
    st.sampled_from(
        ["%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M:%S", "%b %d, %Y %I:%M:%S %p", "%d %B %Y %H:%M:%S"]
    ),
)
def test_times_lie_as_far_apart_as_pythons(time, form):
    seconds = (time.replace(microsecond=0) - datetime.datetime(2000, 1, 1)).total_seconds()
    assert days_of(time.strftime(form).lower()) - days_of("2000-01-01") == pytest.approx(
        seconds / 86400, abs=1e-6
    )


def test_offsets_and_the_order_of_day_and_month():
    assert days_of("2020-03-04t02:30+02:30") == days_of("20200304") == days_of("03/04/2020", month_first=True)
    assert list(map(month_first_vote, ["03/25/2020", "25.03.2020", "03/04/2020", "2020-03-25"])) == [
        1,
        -1,
        0,
        0,
    ]


@given(st.text("0123456789 ,./-+:etzapm$%j", max_size=50))
def test_any_text_gives_a_finite_number_or_none(text):
    assert not math.isinf(number_of(text))
    assert not math.isinf(days_of(text))
