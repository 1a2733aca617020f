from datetime import datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from conceptlayers.errors import InputError
from conceptlayers.io.batches import kept_schema, read_batches


def gathered(path, keep):
    batches = list(read_batches(path, keep=keep, size=2))
    assert all(0 < len(batch.texts) <= 2 for batch in batches)
    kept = pa.Table.from_batches([batch.kept for batch in batches], kept_schema(path, keep))
    return [text for batch in batches for text in batch.texts], kept


def test_parquet_columns_keep_their_types_and_nulls(tmp_path):
    kept = {
        "id": pa.array([2**63 + 1, None, 7, 8, 9], pa.uint64()),
        "code": ["007", None, "", " a ", "b"],
        "at": pa.array([1, None, 3, 4, 5], pa.timestamp("ns", "Asia/Tokyo")),
        "price": [Decimal("1.50"), None, None, None, None],
        "tags": [["a"], None, [], [None], ["b"]],
        "kind": pa.array(["x", None, "y", "x", "z"]).dictionary_encode(),
    }
    path = tmp_path / "a.parquet"
    pq.write_table(pa.table({"text": ["a", None, "", "d", "e"], **kept}), path, row_group_size=3)
    texts, found = gathered(path, list(kept))
    assert texts == ["a", "", "", "d", "e"]
    assert found.combine_chunks().equals(pq.read_table(path, columns=list(kept)).combine_chunks())
    assert gathered(path, [])[0] == texts
    assert gathered(path, ["TEXT"])[1].to_pydict() == {"TEXT": ["a", None, "", "d", "e"]}
    with pytest.raises(InputError, match="no column 'key'"):
        kept_schema(path, ["key"])


TABLES = {
    "a.csv": "id,text\n007,a\n1.50,\n,c\n",
    "a.jsonl": '{"id":"007","text":"a"}\n{"id":1.50}\n{"id":null,"text":"c"}',
    "a.json": '[{"id":"007","text":"a"},{"id":1.50,"text":null},{"text":"c"}]',
}


@pytest.mark.parametrize("name", TABLES)
def test_other_columns_stay_as_typed(tmp_path, name):
    (tmp_path / name).write_text(TABLES[name])
    texts, kept = gathered(tmp_path / name, ["id"])
    assert (texts, kept["id"].to_pylist()) == (["a", "", "c"], ["007", "1.50", ""])
    assert gathered(tmp_path / name, [])[0] == texts


def test_excel_keeps_the_zeros_and_the_days_that_it_shows(tmp_path):
    book = openpyxl.Workbook()
    for key in ["id", "007", 7, 7, datetime(2026, 1, 3), datetime(2026, 1, 3, 9)]:
        book.active.append([key, "text" if key == "id" else None])
    book.active["A3"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    _, kept = gathered(tmp_path / "a.xlsx", ["id"])
    assert kept["id"].to_pylist() == ["007", "007", "7", "2026-01-03", "2026-01-03 09:00:00"]


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_the_rows_before_a_bad_one_come_in_a_short_batch(tmp_path, name):
    table = pa.table({"id": list("1234"), "text": ["a", "b", "c", "d" * 1_000_001]})
    pq.write_table(table, tmp_path / "a.parquet")
    table.to_pandas().to_csv(tmp_path / "a.csv", index=False)
    batches = read_batches(tmp_path / name, keep=["id"], size=2)
    assert next(batches).texts == ["a", "b"]
    texts, kept = next(batches)
    assert (texts, kept.to_pydict()) == (["c"], {"id": ["3"]})
    with pytest.raises(InputError, match=r"(line 5|row 4): over"):
        next(batches)
