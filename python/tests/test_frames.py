"""Every kind of table gives the same answer, and comes back as the same kind."""

import datetime
import decimal
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import wald

DATA = {"name": ["a", "b", "c"], "hits": [7, None, 1], "trials": [20, 4, 5]}
EXPECTED = [9 / 25, np.nan, 3 / 10]


def fit(data, **options):
    return wald.estimate("hits ~ binomial(trials)", data, prior="beta(2, 3)", **options)


@pytest.mark.parametrize(
    "data",
    [
        DATA,
        DATA | {"hits": np.array([7, 0, np.nan, 0, 1])[::2]},
        DATA | {"hits": np.ma.array([7, 3, 1], mask=[0, 1, 0])},
        DATA | {"hits": [decimal.Decimal(7), pd.NA, "1"]},
        DATA | {"hits": np.array([7, np.nan, 1], ">f4")},
        DATA | {"season": 1970},
        {" Hits": DATA["hits"], "TRIALS": DATA["trials"]},
        pd.DataFrame(DATA),
        pd.DataFrame(DATA).convert_dtypes(),
        pd.DataFrame(DATA).convert_dtypes(dtype_backend="pyarrow"),
        pd.DataFrame(DATA).astype("category"),
        pl.DataFrame(DATA),
        pa.table(DATA),
        pa.concat_tables([pa.table(DATA)[:1], pa.table(DATA)[1:]]),
        pa.record_batch(DATA),
    ],
)
def test_each_kind_of_table(data):
    result = fit(data)
    assert_allclose(result.estimate, EXPECTED)
    assert type(result.table) is type(data)
    assert_allclose(np.asarray(result.table["estimate"], dtype=float), EXPECTED)
    assert "1 of 3 rows has a missing value" in repr(result)
    assert_allclose(pickle.loads(pickle.dumps(result)).estimate, EXPECTED)


def test_a_missing_result_is_null_where_the_frame_has_nulls():
    assert fit(pl.DataFrame(DATA)).table["lower"].null_count() == 1
    assert fit(pa.table(DATA)).table["lower"].null_count == 1


def test_pandas_keeps_its_index_and_later_edits_do_not_misalign_it():
    data = pd.DataFrame(DATA, index=[30, 10, 10])
    result = fit(data)
    data.index, data["name"] = [1, 2, 3], "changed"
    assert list(result.table.index) == [30, 10, 10]
    assert list(result.table["name"]) == ["a", "b", "c"]
    assert "estimate" not in data


def test_floats_are_not_copied():
    x = np.arange(5.0)
    for data in ({"x": x}, pd.DataFrame({"x": x}, copy=False), pl.DataFrame({"x": x}), pa.table({"x": x})):
        assert np.shares_memory(wald.estimate("x ~ normal(1)", data, prior="flat")._columns[0], x)


def test_taken_names_get_a_prefix():
    table = fit(DATA | {"lower": [0, 0, 0]}).table
    assert list(table)[3:] == [
        "lower",
        "wald_estimate",
        "wald_posterior_sd",
        "wald_lower",
        "wald_upper",
        "wald_data_weight",
    ]


@pytest.mark.parametrize("kind", [dict, pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("labels", [["u", "v", "u", None], [1, 2, 1, None]])
def test_pooling_gives_a_result_for_each_sample_and_a_table_of_every_row(kind, labels):
    result = fit(kind({"g": labels, "hits": [1, 2, 3, 1], "trials": [5, 5, 10, 5]}), pool_by="g")
    assert result.groups == [str(labels[0]), str(labels[1])]
    assert_allclose(result.estimate, [0.3, 0.4])
    assert_allclose(np.asarray(result.table["estimate"], dtype=float), [0.3, 0.4, 0.3, np.nan])


def test_a_vector_theta_has_a_column_for_each_component():
    result = wald.estimate("(a, b, c) ~ multinomial", {"a": [1, 0], "b": [2, 0], "c": [4, 2]}, prior="dirichlet(1,1,1)")
    assert result.components == ["a", "b", "c"]
    assert_allclose(result.estimate, [[0.2, 0.3, 0.5], [0.2, 0.2, 0.6]])
    assert_allclose(result.prior.alpha, [1, 1, 1])


def test_files_in_and_out(tmp_path):
    (tmp_path / "in.csv").write_text("Season\n\nname;Hits;trials\n007;7;20\nb;;4\nc;1;5\n")
    assert_allclose(fit(tmp_path / "in.csv", output=tmp_path / "out.parquet").estimate, EXPECTED)
    assert pl.read_parquet(tmp_path / "out.parquet")["name"].to_list() == ["007", "b", "c"]
    fit(pd.DataFrame(DATA | {"id": [2**60 + 1, 2, 3]}), output=tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv")
    assert (written["id"][0], written["estimate"][0]) == (2**60 + 1, 0.36)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"hits": [1, "seven"], "trials": [9, 9]}, "row 2.*`hits`.*`seven`.*missing="),
        ({"hits": [1, 2], "trials": [9, "nine"]}, "row 2.*`trials`.*`nine`"),
        ({"hits": [1, 12], "trials": [9, 9]}, "row 2"),
        ({"hits": [1, 2], "trials": [9]}, "differ in length"),
        ({"hits": [[1, 2]], "trials": [9]}, "one value for each row"),
        ({"hits": pd.to_datetime(["2020-01-01"]), "trials": [9]}, "not a number"),
        ({"hits": np.array(["2020-01-01"], "datetime64[ns]"), "trials": [9]}, "not a number"),
        ({"hits": pd.Series([1, 2]), "trials": pd.Series([5, 9], index=[1, 0])}, "different indexes"),
        ({"hit": [1], "trials": [9]}, "no column `hits`"),
        ({"Hits": [1], "HITS": [1], "trials": [9]}, "2 columns could be `hits`"),
        ({"hits": [], "trials": []}, "no rows"),
        (None, "there is no table"),
    ],
)
def test_bad_tables_are_refused(data, message):
    with pytest.raises(ValueError, match=message):
        fit(data)


@pytest.mark.parametrize(
    "index",
    [pd.Index(list("xyz"), name="unit"), pd.Index(list("xyz")), pd.MultiIndex.from_product([list("xyz"), [1]])],
)
@pytest.mark.parametrize(("name", "read"), [("out.csv", pd.read_csv), ("out.parquet", pd.read_parquet)])
def test_writing_keeps_a_pandas_index(tmp_path, index, name, read):
    fit(pd.DataFrame(DATA, index=index), output=tmp_path / name)
    assert read(tmp_path / name).iloc[:, 0].tolist() == list("xyz")


@pytest.mark.parametrize("kind", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_unused_columns_keep_their_types(tmp_path, kind):
    unused = {
        "open": [True, False, True],
        "day": [datetime.date(2020, 1, d) for d in (1, 2, 3)],
        "tags": [["a"], [], ["b", "c"]],
        "code": ["1.10", "1.1", " 01"],
    }
    result = fit(kind(DATA | unused), output=tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").select(*unused).to_dict(as_series=False) == unused
    result.write(tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv", dtype=str)
    assert (written["code"].tolist(), written["tags"][2], written["open"][0]) == (unused["code"], "['b', 'c']", "True")


@pytest.mark.parametrize("kind", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_truths_and_words_are_typed(tmp_path, kind):
    result = fit(kind(DATA), above=0.2, fdr=0.1, action={"keep": "theta > 0.33", "drop": "theta <= 0.33"})
    assert result.selected.tolist() == [True, False, False] and result.action.tolist() == ["drop", None, "keep"]
    table = pa.table(result.table)
    assert table["selected"].to_pylist() == [True, None, False] and table["action"].to_pylist()[:2] == ["drop", None]
    result.write(tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv")["selected"].to_list() == [True, None, False]


def test_labels_are_read_as_a_files_are():
    data = {"g": [" Zoe\u0308", "Zo\u00eb\u00a0", "b", "?"], "hits": [1, 2, 3, 4], "trials": [5, 5, 10, 5]}
    assert fit(data, pool_by="g", missing="?").groups == ["Zo\u00eb", "b"]


def test_hidden_counts_and_a_prefix():
    data = {"x": ["<10", "Suppressed", 14], "size": [6, 20, 7]}
    result = wald.estimate(
        "x ~ poisson(size)", data, prior="gamma(3, 2)", censored={"Suppressed": (0, 9)}, prefix="eb_"
    )
    # From mpmath's quadrature of the prior times the probability of at most 9.
    assert_allclose(result.table["eb_estimate"], [1.0234619223328456, 0.42252361798375204, 17 / 9], rtol=1e-7)


def test_a_row_of_totals_is_left_out_and_kept(tmp_path):
    (tmp_path / "in.csv").write_text("name,hits,trials\na,7,20\nb,1,5\nc,2,5\nTotal,10,30\n")
    result = fit(tmp_path / "in.csv")
    assert np.isnan(result.estimate[3]) and result.table["hits"][3] == 10 and "total" in result.summary.lower()
