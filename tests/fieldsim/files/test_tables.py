import csv
import io
from datetime import time, timedelta

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from fieldsim.errors import InputError
from fieldsim.files import grid
from fieldsim.files.safe_csv import csv_text
from fieldsim.files.tables import read_table

HEADER = ["Shape", "Gap (mm)", "kV"]
ROWS = [["needle", 30, 1.25], ["plate", 1200, -0.5]]


def values(table):
    return pd.DataFrame({column: table.values(column) for column in table.columns})


@pytest.fixture
def workbook(tmp_path):
    def workbook(rows, edit=lambda sheet: None):
        book = Workbook()
        for row in rows:
            book.active.append(row)
        edit(book.active)
        book.save(tmp_path / "made-up.xlsx")
        return read_table(tmp_path / "made-up.xlsx")

    return workbook


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "made-up.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "Shape,Gap (mm),kV\nneedle,30,1.25\nplate,1200,-0.5\n",
        "\ufeffShape,Gap (mm),kV\r\nneedle,30,1.25\r\nplate,1200,-0.5",
        "Shape\tGap (mm)\tkV\nneedle\t30\t1,25\nplate\t1 200\t−0,5\n",
        "sep=;\nShape;Gap (mm);kV\nneedle;30;1,250\nplate;1.200;-0,500\n",
        'Shape,Gap (mm),kV\nneedle,30,1.25\nplate,"1,200",-5E-1\n',
        "Tests, May,\nRig:,2\n\n Shape , Gap  (mm),kV,\n,,\nneedle , 30,1.25,\n\nplate,1200,-.5,\n",
        "# Rig 2, dry air, May\nShape,Gap (mm),kV\nneedle,30,1.25\n# a pause, for lunch\nplate,1200,-0.5\n",
        "# Rig 2, dry air, May\n# Shape,Gap (mm),kV\nneedle,30,1.25\nplate,1200,-0.5\n",
        "# Dry air, 20 C\n#Shape Gap (mm) kV\n# ----- --- --\n needle   30  1.25\n\n# 1 2 3\nplate 1200 -0.5 # odd\n",
        "% Columns: Shape\tGap (mm)   kV\n% rig: number 2\nneedle 30\t1,25\nplate  1200\t\t-0,5\n",
        'Three title words\nOf May 5\nAnd of the day after\nShape "Gap (mm)" kV\nneedle 30 1.25\nplate 1200 -0.5\n',
        "Shape,Gap\xa0(mm)\xa0,kV\rneedle,30,1.25\rplate,1200,-0.5\r",
        "Shape,Gap (mm),kV\nneedle,３０,１．２５\nplate,1200,－0.5\n",
        "# Shape Gap (mm) kV\n# m mm kV\nneedle 30 1.25\nplate 1200 -0.5\n",
        ",Shape,Gap (mm),kV\n,needle,30,1.25\n,plate,1200,-0.5\n",
    ],
)
def test_saved_forms_read_alike(read, text):
    table = read(text)
    assert table.columns == HEADER
    assert values(table).to_numpy().tolist() == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\na,kV\n1,2\n\n2,n/a\n", "row 6, column 'kV': 'n/a' is not a number"),
        ("a,kV\n1,2\n2,\n", "row 3, column 'kV' is empty"),
        ("a,kV\n1,1e999\n", "not a number"),
        ('a,kV\n1,"1,250"\n', "row 2, column 'kV': '1,250' could be 1.25 or 1250"),
        ('a,kV\n1,1.3\n2,"1,250"\n', "row 3, column 'kV': '1,250' could be"),
        ('a,kV\n"0,5",1.250\n', "could be"),
        ("a;kV\n1;1.250\n", "could be 1.25 or 1250"),
        ("a,kV\n1,2\n2,3,5\n", "row 3: '5' stands in column 3, which has no name"),
        ("kV,kV\n1,2\n", "two columns are named 'kV'"),
        ("a,kV\nx,2\nMean,2\n", "row 3 is a summary"),
        ("a,kV\nx,2\na,kV\n", "row 3 repeats the header"),
        ('a,kV\n1,2\n"2,3\n3,4\n', "row 3: a quotation mark"),
        ("1,2\n3,4\n", "no header"),
        ("a,kV\n", "no rows"),
        ("", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81", "not text in a known encoding"),
        ("a kV\n1 2\n3\n4 5\n", "row 3 has 1 cells, and the others 2"),
        ("gas a kV\ndry air 1 2\nN2 3 4\nCO2 5 6\n", "row 2 has 4 cells"),
        ("kV,a\n#N/A,1\n2,3\n", "'#N/A' is not a number"),
        ("a kV\n1 2\n3 NaN\n", "row 3, column 'kV' is empty"),
        ("a,kV\nS1,2\n#S2,3\n", "row 3 starts with '#S2', and may be commented out"),
        ("# three words here\n1 2\n3 4\n", "no header"),
    ],
)
def test_faults_are_named_with_their_place(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content).numbers("kV")


def test_columns_are_found_without_case_or_unit_but_not_across_units(read):
    table = read("Gap (mm),U (kV),U (V)\n1,2,3\n")
    assert [table.find(name) for name in (" gap", "GAP [mm]", "u(v)")] == ["Gap (mm)", "Gap (mm)", "U (V)"]
    with pytest.raises(InputError, match="could be"):
        table.find("U")
    with pytest.raises(InputError, match=r"Did you mean 'Gap \(mm\)'"):
        table.find("Gap (cm)")


def test_workbook_sheets_row_numbers_and_per_cent_cells(tmp_path):
    path, book = tmp_path / "made-up.xlsx", Workbook()
    for row in [["Title"], [], ["RH", "kV"], [0.65, 1.234], ["70 %", "2,5"]]:
        book.active.append(row)
    book.active["A4"].number_format = "0%"
    second = book.create_sheet("Other")
    book.save(path)
    assert values(read_table(path)).to_dict("index") == {4: {"RH": 65, "kV": 1.234}, 5: {"RH": 70, "kV": 2.5}}
    second.append(["Read me"])
    book.save(path)
    assert read_table(path).columns == ["RH", "kV"]
    second.append([1])
    book.save(path)
    with pytest.raises(InputError, match="`sheet=`: 'Sheet', 'Other'"):
        read_table(path)
    assert read_table(path, "sheet").columns == ["RH", "kV"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-8", "utf-8-sig"])
@pytest.mark.parametrize("name", ["ESDD (mg/cm²)", "I (µA)", "T (°C)", "Größe – außen"])
def test_encodings_read_alike(read, encoding, name):
    table = read(f"Gap;{name}\r\n4;0,5\r\n6;1,5\r\n".encode(encoding))
    assert table.columns == ["Gap", name] and table.numbers(name).tolist() == [0.5, 1.5]


@pytest.mark.parametrize("name", ["#", "# of drops", "% RH"])
def test_names_and_labels_that_look_like_comments(read, name):
    table = read(f"{name},kV\n#1,2\n#2,3\n")
    assert table.cells.to_dict("list") == {name: ["#1", "#2"], "kV": ["2", "3"]}


def test_merged_cells_fill_their_rows_but_not_their_columns(workbook):
    def merging(*ranges):
        return lambda sheet: [sheet.merge_cells(name) for name in ranges]

    rows = [["Title"], ["Gap", "Shots"], [None, "U1", "U2"], [4, 10, 11], [None, 12, 13]]
    table = workbook(rows, merging("A1:C1", "A2:A3", "B2:C2", "A4:A5"))
    assert values(table).to_dict("list") == {"Gap": [4, 4], "U1": [10, 12], "U2": [11, 13]}
    with pytest.raises(InputError, match="row 5: the cells B5:C5 are merged"):
        workbook(rows, merging("A2:A3", "B5:C5"))
    with pytest.raises(InputError, match="header's cells B1:C1 are merged"):
        workbook([rows[1], rows[3]], merging("B1:C1"))


def test_hidden_rows_are_named_and_hidden_columns_are_known(workbook):
    rows = [["Title"], ["a", "b", "kV"], [1, 2, 3], [4, 5, 6], [7, 8, 9]]
    with pytest.raises(InputError, match="row 4 is hidden or filtered out, as are 1 more up to row 5"):
        workbook(rows, lambda sheet: sheet.row_dimensions.group(4, 6, hidden=True))
    assert len(workbook(rows, lambda sheet: sheet.row_dimensions.group(1, hidden=True)).cells) == 3
    assert workbook(rows, lambda sheet: sheet.column_dimensions.group("A", "B", hidden=True)).hidden == ("a", "b")


def test_a_formula_with_no_saved_value_is_named_where_it_is_used(workbook):
    table = workbook([["kV", "Gap"], [1, 2], [3, "=B2*2"]])
    assert table.numbers("kV").tolist() == [1, 3]
    with pytest.raises(InputError, match="row 3, column 'Gap' is a formula with no saved value"):
        table.values("Gap")


def test_durations_are_numbers_in_their_columns_unit(workbook, read):
    names, expected = ["Wetting", "Ageing (h)", "Rest_min"], [[1800, 36, 1.5]]
    cells = [timedelta(minutes=30), timedelta(hours=36), time(0, 1, 30)]
    assert values(workbook([names, cells])).to_numpy().tolist() == expected
    assert values(read(",".join(names) + "\n0:30,36:00:00,0:01:30\n")).to_numpy().tolist() == expected
    assert read("Rest (mm:ss)\n1:30\n").numbers("Rest (mm:ss)").tolist() == [90]


def test_a_dataframe_reads_as_its_file_would():
    frame = pd.DataFrame(
        {"gap": [4.0, 6.5], "Gas": pd.Categorical([" air", None]), 2: pd.array([1, None], "Int64")}
    ).assign(wet=[True, False], Rest=pd.to_timedelta([1, 2], "min"), kV=["1,5", "2"])
    assert values(read_table(frame.set_index("gap"))).to_dict("list") == {
        "gap": [4, 6.5],
        "Gas": ["air", None],
        "2": [1, None],
        "wet": ["True", "False"],
        "Rest": [60, 120],
        "kV": [1.5, 2],
    }
    with pytest.raises(InputError, match="DataFrame, row 7, column 'kV': 'inf' is not a number"):
        read_table(pd.DataFrame({"kV": [1, float("inf")]}, [3, 7])).numbers("kV")
    for source, message in ((frame[:0], "no rows"), (frame[["gap", "gap"]], "two columns"), ([1], "not a list")):
        with pytest.raises(InputError, match=message):
            read_table(source)


def test_a_table_past_the_limit_is_refused(read):
    with pytest.raises(InputError, match="limit of 100,000 rows"):
        read("a\n" + "1\n" * (grid.MAX_ROWS + 1))


def test_formulas_become_text_and_negative_numbers_stay_numbers():
    frame = pd.DataFrame({"=a": ["=1+1", "-2+3", "@x", "-1.5", None], "b": [-1, 2, 3, 4, 5]})
    assert csv_text(frame) == "'=a,b\n'=1+1,-1\n'-2+3,2\n'@x,3\n-1.5,4\n,5\n"


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.text('=+-@\t\r\n ,"a', min_size=1, max_size=6))
def test_no_text_is_written_as_a_formula(text):
    rows = list(csv.reader(io.StringIO(csv_text(pd.DataFrame({"a": [text], "b": [1]})), newline="")))
    assert len(rows) == 2
    assert not rows[1][0].lstrip().startswith(("=", "+", "-", "@"))


@given(st.text('#%ab 12.,;\t\n"(', max_size=40))
def test_any_text_is_a_table_or_a_clear_error(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_text(text)
    try:
        table = read_table(path)
    except InputError as error:
        assert str(error).startswith(str(path))
    else:
        assert len(table.cells) and len(set(table.columns)) == len(table.columns)


def test_blanks_before_units_and_in_remarks_do_not_hide_the_commas(tmp_path):
    lines = ["Gap (mm),Humidity (%),Material,Note", "12.5 mm,40,epoxy,first try", "1100 mm,60,epoxy,long gap"]
    (tmp_path / "plan.csv").write_text("\n".join(lines))
    table = read_table(tmp_path / "plan.csv")
    assert list(table.numbers("Gap (mm)")) == [12.5, 1100] and list(table.values("Humidity (%)")) == [40, 60]
