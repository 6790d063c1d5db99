import io
import zipfile
from datetime import date, datetime

import pytest
from openpyxl import Workbook

from runtime.experiments.tables import TableError, TableTooLargeError, read_table

CASES = [{"id": "007", "text": "Zoë said 1,5\nand left"}, {"id": "1.10", "text": "€5; plain"}]
PLAIN = 'id,text\n007,"Zoë said 1,5\nand left"\n1.10,€5; plain\n'


def workbook(*sheets):
    """Each sheet is its rows. A cell is a value, or a value and its number format."""
    book = Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row, cells in enumerate(rows, 1):
            for column, cell in enumerate(cells, 1):
                value, number_format = cell if isinstance(cell, tuple) else (cell, None)
                written = sheet.cell(row, column, value)
                written.number_format = number_format or written.number_format
    book.remove(book.worksheets[0])
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        *(PLAIN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252")),
        '\r\n id ;text ;\r\n007;"Zoë said 1,5\nand left";\r\n;;\r\n\r\n1.10;"€5; plain";'.encode(),
        'id\ttext\r007\t"Zoë said 1,5\nand left"\r1.10\t€5; plain\r'.encode(),
        'id, text\n007, "Zoë said 1,5\nand left"\n1.10, €5; plain\n'.encode(),
        f"sep=,\n{PLAIN}".encode(),
    ],
)
def test_every_way_of_saving_reads_the_same(data):
    assert read_table(data, "Cases.CSV").cases == CASES


@pytest.mark.parametrize(
    "cells",
    [
        ["red,green", "blue,pink", "cat,dog"],
        ["Hello, world", "Yes, please"],
        ["What is 1,5?", "What is 2,5?"],
        ["1,000", "2,000"],
        [" \x1b[31mred", "a; b"],
    ],
)
def test_one_column_keeps_its_commas(cells):
    table = read_table("\n".join(["question", *cells]).encode(), "a.csv")
    assert table.cases == [{"question": cell} for cell in cells]


@pytest.mark.parametrize(
    "text",
    ["input\n\nquestion\ntext", "word\n\ncat\ndog", "First words\nHello\nGood day", "An animal\n\ncat\n\ndog"],
)
def test_one_word_cases_are_not_taken_for_a_header(text):
    header, *cells = filter(None, text.split("\n"))
    assert read_table(text.encode(), "a.csv").cases == [{header: cell} for cell in cells]


@pytest.mark.parametrize("filename", ["a.json", "a.jsonl"])
@pytest.mark.parametrize("layout", ["[%s,\n%s]", "%s\r\n\r\n%s\r\n"])
def test_json_keeps_its_types(filename, layout):
    data = layout % ('{"id": 12345678901234567890, "text": "a\u2028b"}', '{"id": "007", "tags": [true, 1.5]}')
    assert read_table(data.encode(), filename).cases == [
        {"id": 12345678901234567890, "text": "a\u2028b", "tags": None},
        {"id": "007", "text": None, "tags": [True, 1.5]},
    ]


def test_a_workbooks_cells_read_as_they_are_shown():
    shown = {
        "4": 4.0,
        "0.3": 0.1 + 0.2,
        "007": (7, "000"),
        "1.10": (1.1, "0.00"),
        "12.5%": (0.125, "0.0%"),
        "-1234.50": (-1234.5, '"$"#,##0.00_);[Red]("$"#,##0.00)'),
        "3": (2.5, "0"),
        "0.00000001": 1e-8,
        "TRUE": True,
        "#N/A": "#N/A",
        "2024-03-01": date(2024, 3, 1),
        "2024-03-01 09:30:00": datetime.fromisoformat("2024-03-01T09:30"),
    }
    table = read_table(workbook([["Exported"], ["today"]], [[], ["a", "b"], *([v] for v in shown.values())]), "a.xlsx")
    assert table.cases == [{"a": text, "b": ""} for text in shown]
    assert table.note == 'Only the sheet "Sheet2" is read, of the workbook\'s 2.'


@pytest.mark.parametrize(
    ("filename", "data", "cause"),
    [
        ("a.csv", b"Sums\nq,a\n1,2\n", "Row 1 .* looks like a title above the header in row 2"),
        ("a.csv", b"Sums;;\n\nq;a;b\n1;2;3\n", "Row 3 .* Remove any title"),
        ("a.csv", b"Sums\nQuestion\nWhat is 1, doubled?\n", "Row 1 .* title above the header in row 2"),
        ("a.csv", b"Sums for March\n\nsum\n1+1\n2+2\n", "Row 1 .* title above the header in row 3"),
        ("a.csv", b"Sums, March\nquestion\n1+1\n", "Row 2 .* Remove any title"),
        ("a.xlsx", workbook([["Tickets"], ["By Ann"], [], ["ticket_text"], ["Late"]]), "title above .* row 4"),
        ("a.csv", b"q,a, q\n1,2,3\n", 'names the column "q" twice'),
        ("a.csv", b"q,a\n1,2\n\n1,5,6\n", 'Row 4 has "6" in column 3'),
        ("a.csv", b"q,a\n1,2\n3\n", "Row 3 has only 1 of the header's 2"),
        ("a.csv", b'q,a\n1,2\n"3,4\n5,6\n', "Row 3 has a cell that starts with a double quote"),
        ("a.csv", b"question,answer\nsome words,more\0words\n", "Row 2 holds a NUL"),
        ("a.csv", b"```csv\nq,a\n1,2\n```", "Markdown fence"),
        ("a.csv", b"q,a\n", "a header and no cases"),
        ("a.csv", b" \n", "empty"),
        ("a.csv", workbook([["a"]]), "ends in .xlsx"),
        ("a.pdf", b"q\n1", "not a .csv"),
        ("a.jsonl", b'{"q": 1}\n\n{"q": }\n', "Line 3 is not valid JSON"),
        ("a.jsonl", b'{"q": 1, "q": 2}', 'Line 1 .* "q" twice'),
        ("a.jsonl", b'{"q": 1e999}', "Line 1 holds NaN or an infinite"),
        ("a.jsonl", rb'{"q": "\ud800"}', "Line 1 holds half"),
        ("a.json", b'[{"q": 1}, 2]', "Item 2 is not a JSON object"),
        ("a.json", b'{"cases": [{"q": 1}]}', "should hold a JSON array"),
        ("a.json", b"[" * 100_000, "nested too deeply"),
        ("a.xlsx", b"q,a\n1,2\n", "not an .xlsx workbook"),
        ("a.xlsx", workbook([["q", "a"], [1, "=A2*2"]]), "Cell B2 has a formula whose result was never saved"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(filename, data, cause):
    with pytest.raises(TableError, match=cause):
        read_table(data, filename)


def test_limits():
    assert len(read_table(b"q\n" + b"1\n" * 50_000, "a.csv").cases) == 50_000
    with zipfile.ZipFile(bomb := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * (64 * 2**20 + 1))
    for filename, data, limit in [
        ("a.csv", b"q\n" + b"1\n" * 50_001, "50,000 cases"),
        ("a.csv", ",".join(map(str, range(201))).encode(), "200 columns"),
        ("a.xlsx", bomb.getvalue(), "unpacks to over 64 MB"),
    ]:
        with pytest.raises(TableTooLargeError, match=limit):
            read_table(data, filename)
