import time
from datetime import datetime, timedelta
from datetime import time as clock

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from fewlabel.data.columns.dates import parse_dates
from fewlabel.data.columns.numbers import parse_numbers
from fewlabel.data.columns.readings import read_columns
from fewlabel.data.columns.times import parse_hours
from fewlabel.encoders.encoder import EncoderOptions, fit_encoder
from fewlabel.errors import InputError

RNG = np.random.default_rng(0)
ZIPS = RNG.choice(RNG.integers(10_000, 99_999, 12), 120)
SERIALS = 100_000 + RNG.integers(1, 80, 120).cumsum()
WEIGHTS = RNG.uniform(1, 9, 120).round(3)


def fitted(**columns):
    return fit_encoder(pl.DataFrame(columns), EncoderOptions(None, None))


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("zip", ZIPS, "code"),
        ("area", ZIPS, "number"),
        ("area", [f"{own:04}" for own in ZIPS % 1000], "code"),
        ("Postal Code", ZIPS % 50 + 1000, "code"),
        ("product_code", ["12E3", "14E2", "7E10"] * 40, "code"),
        ("storeId", ZIPS % 9, "code"),
        ("postcode", [f"{['SW', 'NE', 'BT'][i % 3]}{i} {i % 9}AB" for i in range(120)], "code"),
        ("lines_of_code", ZIPS % 500, "number"),
        ("salary", ZIPS // 1000 * 1000, "number"),
        ("income", RNG.integers(10_000, 99_999, 120), "number"),
        ("order date", ZIPS % 300 + 45_000, "date"),
        ("day", ZIPS % 300, "number"),
        ("year", RNG.integers(1990, 2020, 120), "number"),
        ("month", [f"{own % 12 + 1:02}" for own in ZIPS], "number"),
        ("sku", [f"P{own}" for own in SERIALS], "ignore"),
        ("ticket_number", RNG.permutation(SERIALS), "ignore"),
        ("Vorgang", SERIALS + 400_000 * (np.arange(120) > 60), "ignore"),
        ("Beleg", SERIALS, "ignore"),
        ("Beleg", SERIALS[::-1] - 100_000, "ignore"),
        ("height", np.sort(RNG.normal(500_000, 100_000, 120).astype(int)), "number"),
        ("page", [f"https://example.org/{['news', 'shop'][i % 2]}/{i}" for i in range(120)], "url"),
        ("page", [f"https://example.org/item/{i}" for i in range(120)], "ignore"),
        ("at", [f"{i % 24}:{i % 60:02}" for i in range(120)], "time"),
        ("at", [clock(i % 24) for i in range(120)], "time"),
        ("took", [f"{i}:30:00" for i in range(120)], "duration"),
    ],
)
def test_what_a_column_holds(name, cells, kind):
    assert fitted(**{name: cells})[0].readings[0].type == kind


def test_codes_match_without_their_zeros():
    encoder, features = fitted(zip=["00501", "02134", "90210"] * 2)
    assert features.columns == ["zip = 00501", "zip = 02134", "zip = 90210"]
    assert encoder.encode(pd.DataFrame({"zip": [2134, 501]})).matrix.tolist() == [[0, 1, 0], [1, 0, 0]]


def test_codes_that_never_repeat_are_known_by_their_start():
    skus = [f"{kind}-{number}" for number, kind in zip(SERIALS, ["TOY", "ELC"] * 60, strict=True)]
    assert fitted(sku=skus)[1].columns == ["sku (start) = elc", "sku (start) = toy"]


def test_the_words_of_a_url_are_features():
    urls = ["https://www.a.org/caf%C3%A9_menu/123?ref=myList", "http://a.org/shop/9f8e7d6c5b4a3f"]
    words = {word for word in fitted(url=urls)[1].columns if " " not in word}
    assert words == {"a", "org", "café", "menu", "ref", "my", "list", "shop"}


def test_times_and_durations_are_hours():
    cells = [
        "14:30",
        "2:30 PM",
        "12:15 am",
        "9pm",
        "09:00:36",
        "14h30",
        "10:00 EST",
        "26:30",
        "1 day, 6:00:00",
        "no",
    ]
    assert parse_hours(pl.Series(cells)).to_list() == [14.5, 14.5, 0.25, 21, 9.01, 14.5, 10, 26.5, 30, None]
    assert parse_hours(pl.Series([timedelta(minutes=90)])).to_list() == [1.5]


@pytest.mark.parametrize("cells", [[45322, 45360.5], ["45322", "2024-03-09 12:00"], ["20240131", "45360,5"]])
def test_dates_that_a_spreadsheet_left_as_numbers(cells):
    read = read_columns(pl.DataFrame({"due": cells}, strict=False), {"due": "date"})[0]
    assert read["due"].to_list() == [datetime(2024, 1, 31), datetime(2024, 3, 9, 12)]


def test_midnight_is_no_edge():
    late, early, noon = fitted(at=["23:55", "00:05", "12:00", "06:00", "18:00"])[1].matrix[:3]
    assert 10 * np.linalg.norm(late - early) < np.linalg.norm(late - noon)


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs POSIX time zones")
@pytest.mark.parametrize("zone", ["UTC0", "EST5", "IST-5:30"])
def test_dates_do_not_depend_on_the_machines_time_zone(zone, monkeypatch):
    monkeypatch.setenv("TZ", zone)
    time.tzset()
    dates = parse_dates(
        pl.Series(["1/31/2024 10:00 EST", "1/31/2024 10:00 IST", "1/31/2024 10:00 +02:00"]), False
    )
    monkeypatch.undo()
    time.tzset()
    assert dates.to_list() == [datetime(2024, 1, 31, hour) for hour in (15, 10, 8)]


@pytest.mark.parametrize("years", [[1965], [1935, 1965, 1999, 2004], [2024, 2029, 2033]])
def test_two_digit_years(years):
    frame = pl.DataFrame({"day": [f"1/31/{year % 100:02}" for year in years]})
    assert read_columns(frame, {})[0]["day"].dt.year().to_list() == years


@pytest.mark.parametrize(
    ("cells", "categories"),
    [
        (["AA", "Aa", "aa"] * 3, ["AA", "Aa", "aa"]),
        (["Red", "red", "RED", "blue"] * 3, ["blue", "red"]),
        (["Y", "y", "N", "n"] * 3, ["n", "y"]),
    ],
)
def test_case_in_categories(cells, categories):
    assert fitted(c=cells)[1].columns == [f"c = {own}" for own in categories]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["2 kg", "500 g", "1.5kg", "3"], [2, 0.5, 1.5, 3]),
        (["950", "1.2k", "$3M"], [950, 1200, 3e6]),
        (["$5", "$6", "¥700"], [5, 6, None]),
        (["5 EUR", "€6", "7,5 €"], [5, 6, 7.5]),
        (["1st", "2nd", "3"], [None, None, 3]),
    ],
)
def test_units_within_a_column(cells, values):
    assert parse_numbers(pl.Series(cells)).values.to_list() == values


def spelled(pattern, factor=1, comma=False):
    cells = [pattern.format(own * factor) for own in WEIGHTS]
    return [cell.translate(str.maketrans(".,", ",.")) for cell in cells] if comma else cells


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (spelled("{:g}", comma=True), spelled("{:.3f}")),
        (WEIGHTS, spelled("{:.3f}", comma=True)),
        (WEIGHTS * 1000, spelled("{:,.0f}", 1000, comma=True)),
        (spelled("{:,.1f}", 1000, comma=True), spelled("{:,.0f}", 1000)),
        (spelled("{} kg"), spelled("{:.0f} g", 1000)),
        (spelled("{} kg"), spelled("{:.6f} lbs", 1 / 0.45359237)),
        (spelled("{} kg"), WEIGHTS),
        (spelled("{}%"), WEIGHTS / 100),
        (spelled("{}%"), WEIGHTS),
        (WEIGHTS / 100, spelled("{}%")),
        (WEIGHTS, spelled("${}")),
    ],
)
def test_new_rows_are_read_on_their_own_terms(old, new):
    encoder, features = fitted(w=old)
    for rows in slice(None), slice(1):
        assert_allclose(
            encoder.encode(pl.DataFrame({"w": new[rows]})).matrix, features.matrix[rows], atol=1e-4
        )


def test_a_name_can_give_the_fitted_unit():
    encoder, features = fitted(weight_kg=WEIGHTS)
    new = pl.DataFrame({"weight_kg": spelled("{:.0f} g", 1000)})
    assert_allclose(encoder.encode(new).matrix, features.matrix, atol=1e-4)


@pytest.mark.parametrize(
    ("old", "new"), [("{} kg", "{} m"), ("${}", "{} €"), ("{}", "{} g"), ("{}°C", "{}°F"), ("{} MB", "{} Mb")]
)
def test_a_unit_that_cannot_be_converted_is_an_error(old, new):
    with pytest.raises(InputError, match=r"Column 'w' is in .*, but the model was fitted on numbers"):
        fitted(w=spelled(old))[0].encode(pl.DataFrame({"w": spelled(new)}))


def test_new_rows_count_their_unreadable_cells_and_unseen_values():
    encoder, _ = fitted(w=WEIGHTS, c=["red", "blue"] * 60)
    found = encoder.encode(pl.DataFrame({"w": ["1", "2", "heavy", "NA"], "c": ["Red", "teal", "pink", None]}))
    assert [(odd.column, odd.in_words) for odd in found.oddities] == [
        ("w", "1 such as 'heavy' read as missing"),
        ("c", "2 such as 'teal' rare or not seen in the fit"),
    ]


def test_scattered_numbers_that_could_be_codes_are_read_both_ways():
    assert len(fitted(area=ZIPS)[1].columns) == 1 + len(set(ZIPS))
    assert len(fitted(area=ZIPS % 900 + 1)[1].columns) == 1 + len(set(ZIPS % 900))
    assert fitted(salary=ZIPS)[1].columns == ["salary"]


def test_a_measurement_that_the_file_is_sorted_by_is_kept():
    assert fitted(Umsatz=np.sort(RNG.choice(900_000, 120, replace=False)))[1].columns == ["Umsatz"]


@pytest.mark.parametrize("cell", ["2024年3月1日", "01Mar2024", "2024-03", "03/2024", "March 2024"])
def test_more_spellings_of_dates(cell):
    assert read_columns(pl.DataFrame({"at": [cell]}), {})[0]["at"][0] == datetime(2024, 3, 1)


def test_bare_numbers_far_from_the_fitted_unit_are_an_error():
    with pytest.raises(InputError, match="has no unit, and its numbers are far"):
        fitted(w=spelled("{} kg"))[0].encode(pl.DataFrame({"w": WEIGHTS * 1000}))
