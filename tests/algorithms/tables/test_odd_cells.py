"""A word among numbers or times makes the column text, and stops only the fits that need the numbers."""

import io

import pandas as pd
import pyarrow as pa
import pytest

import isopleth
from isopleth.algorithms.tables.odd_cells import OddCell, odd_cells
from tests.algorithms.tables.files import parquet, read, workbook
from tests.support.calls import problem
from tests.support.real_data import real_file

COUNTS = ["10", "20", "30", "40"]
PRICES = "shop,x,price\n" + "".join(f"s{row % 3},{row % 7},{row}.5\n" for row in range(30))
PRICES += "s1,2,135.34 gbp\n"
MESSAGE = "Row 31, field 'price': '135.34 gbp' is not a number, as most of the column is."


@pytest.mark.parametrize("form", ["csv", "json", "xlsx", "parquet"])
@pytest.mark.parametrize(
    ("cells", "word", "expected"),
    [
        (COUNTS, "unknown", "number"),
        (COUNTS, "12kg", "number"),
        (COUNTS, "1989,", "number"),
        ([*COUNTS, "1,234"], "about 12", "number"),
        (["1.5", "2.5"], "12a", "number"),
        (["0.25"] * 500, "oops", "number"),
        (["2024-01-31 10:00"] * 4, "2024-02-30 10:00", "time"),
        (["2024-01-31 10:00"] * 4, "2024-01-31T10:00:00+81:30", "time"),
        (["01/02/2024"] * 4, "soon", "time"),
    ],
)
def test_the_column_is_text_and_its_first_odd_cell_is_known(form, cells, word, expected):
    frame = pd.DataFrame({"n": 1, "v": [*cells, word, *cells, word]})
    body = {
        "csv": lambda: frame.to_csv(index=False),
        "json": lambda: frame.to_json(orient="records"),
        "xlsx": lambda: workbook(A=[list(frame), *frame.to_numpy().tolist()]),
        "parquet": lambda: parquet(pa.table(frame)),
    }[form]()
    table = read(body)
    assert table["v"].to_pylist() == frame["v"].tolist()
    assert odd_cells(table.schema) == {"v": OddCell(len(cells) + 1, word, expected)}
    assert not odd_cells(read(body, types="v:text").schema)


def test_a_stray_comma_does_not_set_the_files_decimal_mark():
    assert read('year,x\n1990,1.234\n"1989,",2.345\n')["x"].to_pylist() == [1.234, 2.345]


def term(metric, **options):
    return [{"fields": ["price"], "metric": metric, **options}, {"fields": ["x"], "metric": "euclidean"}]


def test_only_fits_that_need_the_numbers_are_refused(api):
    dataset = api.post("/v1/datasets", data=PRICES).json()
    assert dataset["columns"][2]["type"] == "text"
    assert dataset["columns"][2]["odd_cell"] == {"row": 31, "value": "135.34 gbp", "expected": "number"}
    refused = [{"algorithm": name} for name in ("hdbscan", "kmeans", "outliers")]
    refused += [{"distance": each} for each in ("euclidean", "gower", term("manhattan"), term("gower"))]
    refused += [{"group_by": "shop", "order_by": "price", "distance": [{"fields": ["x"], "metric": "dtw"}]}]
    for body in refused:
        reply = api.post("/v1/models", json={"dataset": dataset["id"], **body})
        assert problem(reply, 422)["detail"] == f"{MESSAGE} Correct it, empty it, or pass types=price:text."
    for distance in (term("exact"), term("levenshtein"), term("exact")[1:]):
        model = api.fit(dataset=dataset["id"], distance=distance)
        assert len(api.predict(model["id"], PRICES.encode())) == 31
    api.fit(dataset=dataset["id"], algorithm="dedup")
    api.fit(dataset=api.upload(PRICES.encode(), types="price:text"))


def test_a_monitor_does_not_pass_over_such_a_field(api):
    api.ok("PUT", "/v1/monitors/m", json={})
    assert MESSAGE in problem(api.post("/v1/monitors/m/checks", data=PRICES), 422)["detail"]


def test_estimators_follow_the_rule():
    frame = pd.read_csv(io.StringIO(PRICES))
    with pytest.raises(isopleth.InputError, match=f"{MESSAGE}.* distance for text"):
        isopleth.HDBSCAN().fit(frame)
    assert len(isopleth.HDBSCAN(distance=term("levenshtein")).fit_predict(frame)) == 31
    assert len(isopleth.Dedup().fit_predict(frame)) == 31


@pytest.mark.parametrize("folder", ["dedup", "wide/dedup"])
def test_public_tables_are_read_as_they_are(folder):
    lengths = [len(read(path.read_bytes())) for path in real_file(folder).glob("*.csv*")]
    assert lengths and all(lengths)
