"""Each way of saving a table gives the clean file's values, or a message with the row, the column and the cause."""

import io
import sys
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

import genofuzz as gf

pytestmark = pytest.mark.filterwarnings("error")

CLEAN = """\
part,made,load,width,life
arm,2024-01-31,1250.5,3,12.5
leg,2024-02-01,980,,7.25
arm,2024-03-15,2200,4,-3
leg,2024-04-02,1100.25,5,8
"""
EXPECTED = pd.DataFrame(
    {
        "part": ["arm", "leg", "arm", "leg"],
        "made": pd.to_datetime(["2024-01-31", "2024-02-01", "2024-03-15", "2024-04-02"]).astype("datetime64[ms]"),
        "load": [1250.5, 980, 2200, 1100.25],
        "width": [3, np.nan, 4, 5],
        "life": [12.5, 7.25, -3, 8],
    }
)
HEADER, BODY = CLEAN.split("\n", 1)
ROWS = [line.split(",") for line in CLEAN.splitlines()]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def with_dates(pattern):
    dated = [[row[0], datetime.fromisoformat(row[1]).strftime(pattern), *row[2:]] for row in ROWS[1:]]
    return "\n".join(";".join(row) for row in [ROWS[0], *dated])


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return gf.read_table(tmp_path / "t.csv", **options)

    return read


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


CELLS = [list(EXPECTED), *EXPECTED.astype(object).where(EXPECTED.notna(), None).to_numpy().tolist()]


def assert_clean(table):
    pd.testing.assert_frame_equal(table.reset_index(drop=True), EXPECTED)


SAME = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1250", "1.250").replace("2200", "2.200"),
    "thousands spaces": GERMAN.replace("1250", "1\xa0250"),
    "thousands commas": CLEAN.replace("1250.5", '"1,250.5"').replace("2200", '"2,200"'),
    "quoted decimal commas": "\n".join(",".join(f'"{cell.replace(".", ",")}"' for cell in row) for row in ROWS),
    "spaces": CLEAN.replace(",", " , "),
    "blank rows": "\n\n" + CLEAN.replace("\nleg", "\n  \n,,,,\nleg") + ",,,,\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the data only": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "n/a": CLEAN.replace(",,", ",n/a,"),
    "notations": CLEAN.replace("980", "$980").replace(",-3", ",(3)").replace("2200", "2.2E+03"),
    "day first": with_dates("%d/%m/%Y"),
    "month first": with_dates("%m/%d/%Y"),
    "dotted dates": with_dates("%d.%m.%Y"),
    "year first": with_dates("%Y/%m/%d"),
    "month names": with_dates("%d %b %Y"),
    "american month names": with_dates("%B %d, %Y"),
    "dates with times": with_dates("%d/%m/%y %H:%M"),
    "workbook": workbook(data=CELLS),
    "workbook with a margin": workbook(data=[[], *([None, *row] for row in CELLS)]),
    "workbook of text": workbook(data=ROWS),
}
SKIPPED = {
    "title": ("Fatigue tests, 2024\n\n" + CLEAN, "above the data: row 1 "),
    "title with commas": ("# lab, rig, day, shift, who, why\n" + CLEAN, "above the data: row 1 "),
    "details": ("Exported,2024-05-01\nRows,4\n" + CLEAN, "row 1 .*, 2 "),
    "separator line": ("sep=,\n" + CLEAN, "row 1 "),
    "groups": ("what,,inputs,,output\n" + CLEAN, "row 1 "),
    "units": (f"{HEADER}\n,,N,mm,h\n{BODY}", r"row 2 \('N'\)"),
    "units as dashes": (f"{HEADER}\n,,-,-,h\n{BODY}", r"row 2 \('-'\)"),
    "total": (CLEAN + "Total,,5530.75,12,24.75\n", "below the data: row 6 "),
    "sums": (CLEAN + "\n,,5530.75,12,24.75\n", "row 7, which holds the sums"),
    "statistics": (CLEAN + "Average,,1,2,3\nStd Dev,,1,2,3\nMin,,1,2,3\nMax,,1,2,3\n", "below the data: row 6 "),
    "subtotal": (CLEAN.replace("7.25\n", "7.25\nSubtotal,,2230.5,3,19.75\n"), "among the data: row 4 "),
    "header of three rows": (f"{HEADER}\n,,F,w,t\n,,N,mm,h\n{BODY}", r"row 2 \('F'\), 3 \('N'\)"),
    "repeated header": (CLEAN.replace("7.25\n", f"7.25\n{HEADER}\n"), "repeat of the header: row 4 "),
    "note": (CLEAN + "\nSource: the lab,,,,\n", "row 7 "),
    "code fence": (f"```csv\n{CLEAN}```\n", "Skipped"),
    "workbook title": (workbook(data=[["Fatigue tests"], [], *CELLS]), "row 1 "),
    "notes sheet first": (workbook(notes=[["Read me"], ["first"]], data=CELLS), "Read the sheet 'data'"),
}


@pytest.mark.parametrize("kind", SAME)
def test_the_same_table_saved_another_way(read, kind):
    assert_clean(read(SAME[kind]))


@pytest.mark.parametrize("kind", SKIPPED)
def test_rows_around_the_table_are_skipped_aloud(read, kind):
    content, warning = SKIPPED[kind]
    with pytest.warns(gf.GenofuzzWarning, match=warning):
        assert_clean(read(content))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        (HEADER, {}, "no rows of data"),
        (CLEAN.replace("980", "9,80"), {}, "row 3: it has 6 cells, but the table has 5"),
        (CLEAN.replace("980,", ""), {}, "row 3: it has 4 cells"),
        (CLEAN.replace("7.25", '"7.25'), {}, "row 3: a quoted cell"),
        (CLEAN.replace("width", "load"), {}, "two columns named 'load'"),
        (CLEAN.replace("leg", "bé").encode("cp1252"), {}, "line 3: .*--encoding cp1252"),
        (CLEAN, {"encoding": "klingon"}, "no encoding 'klingon'"),
        ("a;b\n1,250;3\n2,500;4\n", {}, "Row 2, column 'a': '1,250' could be 1250 or 1.25.*--decimal"),
        ("a;b\n1.250;3\n2.500;4\n", {}, "could be 1.25 or 1250"),
        ("a,b\n01/02/2024,3\n03/04/2024,4\n", {}, "Row 2, column 'a': .*--dates day-first"),
        ("a\ty\nr1\t1\t2\nr2\t3\t4\n", {}, "row 1: the header has 2 names, .* 3 cells.*write.table"),
        ("a;y\n1,5 €;1\n2,5 $;2\n", {}, "Row 3, column 'a': .* another currency"),
        (CLEAN, {"sheet": "data"}, "not a workbook"),
        (workbook(data=CELLS), {"sheet": "date"}, "Did you mean 'data'"),
        (b"PK\x03\x04 and no more", {}, "Cannot open .* as a workbook"),
        (CLEAN, {"header": 40}, "cannot be the header"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_with_the_cause(read, content, options, message):
    with pytest.raises(gf.GenofuzzError, match=message):
        read(content, **options)


def test_options_settle_what_is_ambiguous(read):
    assert read("a;b\n1,250;3\n", decimal=",")["a"].tolist() == [1.25]
    assert read("a;b\n1,250;3\n", decimal=".")["a"].tolist() == [1250]
    assert read("a,b\n01/02/2024,3\n", dates="day-first")["a"].dt.month.tolist() == [2]
    assert read("a,b\n01/02/2024,3\n", dates="month-first")["a"].dt.month.tolist() == [1]
    assert list(read("2019,2020\n3,4\n", header=1)) == ["2019", "2020"]
    assert_clean(read(CLEAN.encode("utf-16"), encoding="utf-16"))
    assert_clean(read(workbook(old=[["a"], [1], [2]], new=CELLS), sheet="NEW"))


@pytest.mark.parametrize(
    "content",
    [CLEAN.replace("980", "about 980"), workbook(data=[*CELLS[:2], ["leg", None, "#DIV/0!", 1, 2], *CELLS[3:]])],
    ids=["word", "spreadsheet error"],
)
def test_a_stray_word_does_not_turn_numbers_into_categories(read, content):
    table = read(content)
    with pytest.raises(gf.GenofuzzError, match=r"Row 3, column 'load': '.*' is not a number"):
        gf.make_dataset(table.drop(columns="life"), table["life"])


def test_a_cell_merged_down_a_column_holds_for_each_row(read):
    book, file = openpyxl.load_workbook(io.BytesIO(workbook(data=CELLS))), io.BytesIO()
    book["data"].merge_cells("A2:A4")
    book.save(file)
    assert read(file.getvalue())["part"].tolist() == ["arm", "arm", "arm", "leg"]


def test_the_index_is_the_row_in_the_file(read):
    assert read('a,b\n\n"two\nlines",1\nx,2\n').index.tolist() == [3, 5]


@pytest.mark.parametrize("content", ["1,2.5,3\n4,5,6\n", "1;2,5;3\n4;5;6\n", "  1  2.5  3\n  4  5  6\n"])
def test_without_a_header_the_first_row_is_kept(read, content):
    with pytest.warns(gf.GenofuzzWarning, match="no header"):
        assert read(content).to_dict("list") == {"x0": [1, 4], "x1": [2.5, 5], "x2": [3, 6]}


@pytest.mark.parametrize("header", ["400,410,420,fat", "0,1,2,3", "2019,2020,2021,2022"])
def test_a_header_may_be_numbers(read, header):
    assert list(read(f"{header}\n" + "0.5,0.6,0.7,12\n" * 4)) == header.split(",")


def test_rows_with_few_values_and_a_category_named_total_are_data(read):
    assert len(read("kind,a,b,c\nx,,,\ntotal,1,2,3\nx,4,5,6\ny,1,1,1\ntotal,7,8,9\n")) == 5


def test_a_single_column(read):
    assert read("level\n1,5\n2\n3,25\n")["level"].tolist() == [1.5, 2, 3.25]
    with pytest.warns(gf.GenofuzzWarning, match="blank row 3. If it is a missing value"):
        read("level\n1\n\n3\n")


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(GERMAN.encode())))
    assert_clean(gf.read_table("-"))


@pytest.mark.parametrize("rows", [1, 199, 200, 399, 400, 401, 600, 1234])
def test_long_files_agree_with_pandas(read, rows):
    frame = pd.DataFrame(np.random.default_rng(rows).normal(size=(rows, 3)), columns=list("abc"))
    for options in ({}, {"sep": ";", "decimal": ","}):
        np.testing.assert_array_equal(read(frame.to_csv(index=False, **options)), frame)


@pytest.mark.parametrize("last", ["Max,9", "\nDi,9"])
def test_a_last_row_that_only_resembles_a_summary_is_data(read, last):
    assert len(read(f"name,age\nAl,1\nBo,2\nCy,4\n{last}\n")) == 4


def test_a_header_of_years_beside_a_name(read):
    assert list(read("site,2019,2020\na,1.5,2\nb,3,4\n")) == ["site", "2019", "2020"]
    with pytest.warns(gf.GenofuzzWarning, match="no header"):
        assert len(read("a,2019,2020\nb,2001,2007\nc,1998,1999\n")) == 3


def test_the_header_of_savetxt(read):
    file = io.BytesIO()
    np.savetxt(file, [[1, 2.5], [3, 4]], header="a y")
    assert read(file.getvalue()).to_dict("list") == {"a": [1, 3], "y": [2.5, 4]}


def test_names_that_repeat_under_groups(read):
    with pytest.warns(gf.GenofuzzWarning, match="Inlet"), pytest.raises(gf.GenofuzzError, match=r"'T'.*several rows"):
        read("Inlet,,Outlet,\nT,P,T,P\n1,2,3,4\n5,6,7,8\n")


def test_formulas_without_results(read):
    with pytest.warns(gf.GenofuzzWarning, match="formulas whose results were not saved, and column 'b'"):
        read(workbook(data=[["a", "b", "y"], [1, "=A2*2", 3], [2, "=A3*2", 4]]))
    assert read(workbook(data=[["a", "b", "y"], [1, None, 3], [2, None, 4]]))["b"].isna().all()


def test_two_currencies_in_a_column_are_refused_if_it_is_used(read):
    table = read("a,y\n€1,1\n€2,2\n$3,3\n")
    with pytest.raises(gf.GenofuzzError, match=r"Row 4, column 'a': '\$3' is in another currency than '€1'"):
        gf.make_dataset(table[["a"]], table["y"])


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (lambda k: f"{k % 4}.0 kg", "'a' is read as categories, since it holds numbers with the unit 'kg'"),
        (lambda k: f"{k}°C", r"'a' \(numbers with the unit '°C'"),
        (lambda k: f"{k:02}:30", r"'a' \(times such as '00:30'"),
        (lambda k: 12345678901234567890 + k, r"'a' \(constant in the 15 digits"),
    ],
)
def test_a_column_that_is_not_used_as_numbers_says_why(read, cell, message):
    table = read("a,b,y\n" + "".join(f"{cell(k)},{k % 3},{k}\n" for k in range(20)))
    with pytest.warns(gf.GenofuzzWarning, match=message):
        gf.make_dataset(table[["a", "b"]], table["y"])
