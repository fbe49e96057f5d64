import csv
import io

import pytest

CLEAN = """name,groups,card,valid_from,valid_until,suspended
Bench 1,staff,0012345,2027-01-31,2027-12-31,no
"Bénch, 2","staff; night",,,,yes
"""
EXPECTED = [
    ("Bench 1", ["staff"], "0012345", "2027-01-31", "2027-12-31", False),
    ("Bénch, 2", ["night", "staff"], None, None, None, True),
]


@pytest.fixture
def load(edgeid, tmp_path):
    def run(text, *options, encoding="utf-8"):
        (tmp_path / "people.csv").write_bytes(text.encode(encoding))
        return edgeid("people", "import", tmp_path / "people.csv", *options)

    for group in ("staff", "night"):
        edgeid("groups", "add", group)
    return run


def everyone(edgeid):
    fields = "name", "groups", "card", "valid_from", "valid_until", "suspended"
    return [tuple(row[key] for key in fields) for row in edgeid("people", "list", "--json").rows]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "Door list, by name\n\n" + CLEAN.replace("\nB", "\n,,,\n\nB"),
        "sep=;\nFull Name;GROUP;Card No.;Valid From;Valid Until;Suspended;Department\n"
        " Bench 1 ;Staff;0012345;31.01.2027;31 Dec 2027;FALSE;x\nBénch, 2;NIGHT, staff;;;;TRUE\n",
        "Name\tCard\tGroups\tStart\tExpires\tSuspended\n"
        "Bench 1\t0012345\tstaff\t1/31/2027\t2027-12-31 00:00:00\t\n"
        "Bénch, 2\t\tstaff|night\t\t\tx\n",
    ],
)
def test_files_as_spreadsheets_save_them(load, edgeid, text):
    assert load(text).exit_code == 0
    assert everyone(edgeid) == EXPECTED


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Bench 3,staf", "no group 'staf'"),
        ("Bench 3,,12345", "belongs to Bench 1"),
        ("Bench 3,,1.23457E+11", "rounded"),
        ("Bench 3,,,01/02/2027", "02 January 2027 or 01 February 2027"),
        ("Bench 3,,,March 2027", "no date"),
        ("Bench 3,,,27-03-01", "at either end"),
        ("Bench 3,,,46388", "no date"),
        ("Bench 3,,,2027-02-01,2027-01-01", "no day is valid"),
        ("Bench 3,,,,,maybe", "yes or no"),
        ("Bench,3,staff,,,,no", "more cells"),
        ("BENCH 1", "row 2 too"),
        (",staff", "cannot be a name"),
        ('"Bench 3,staff\nBench 4,staff', "quotation mark"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_stored(load, edgeid, row, cause):
    refused = load(CLEAN + row)
    assert (refused.exit_code, "row 4" in refused.stderr, everyone(edgeid)) == (2, True, [])
    assert cause in refused.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header"),
        ("Bench 1,staff", "no header"),
        ("name,vaild until\nBench 1,2020-01-01", "Call it valid_until"),
        ("name,Active\nBench 1,no", "'Active' is unknown"),
        ("name,Last working day,Terminated\nBench 1,,yes", "'Terminated' is unknown"),
        ("Name,Surname\nBench,1", "whether name is the whole name"),
        ("name,card,badge\nBench 1,1,2", "two columns"),
    ],
)
def test_a_bad_header_is_named(load, text, cause):
    assert cause in load(text).stderr


def test_other_encodings_are_named(load):
    assert "CSV UTF-8" in load(CLEAN, encoding="cp1252").stderr


def test_an_export_imports_as_it_is_and_stays_text(load, edgeid, tmp_path):
    load(CLEAN)
    for name, card in (("=1+1", "123456789012345678"), ("'@x;=2", "12E45")):
        edgeid("people", "add", name, "--card", card, "--pin", "918273")
    edgeid("people", "export", tmp_path / "out.csv")
    text = (tmp_path / "out.csv").read_text("utf-8-sig")
    cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
    assert {"'=1+1", "'123456789012345678", "'12E45", "0012345"} <= set(cells)
    assert "918273" not in text
    [again] = load(text.replace("0012345", "12345"), "--json").rows
    assert (again["added"], again["changed"], again["unchanged"]) == (0, 0, 4)

    edgeid("people", "remove", "Bench 1", "--yes")
    assert "has been erased" in load(text).stderr


def test_columns_that_are_left_out_change_nothing(load, edgeid):
    load(CLEAN)
    assert "1 changed" in load("name,groups\nbench 1,night", "--dry-run").stdout
    assert everyone(edgeid) == EXPECTED
    load(
        "name,groups,suspended\nbench 1,night,\nBénch\u002c 2,staff,".replace(
            "Bénch, 2", '"Bénch, 2"'
        )
    )
    assert everyone(edgeid)[0] == ("Bench 1", ["night"], *EXPECTED[0][2:])
    assert everyone(edgeid)[1][-1] is True


def test_someone_imported_is_enrolled_under_the_same_record(load, edgeid, saved, photo):
    load(CLEAN)
    [person] = edgeid(
        "enroll", "bench 1", saved("1.png", photo(1)), "--consent", "form 7", "--json"
    ).rows
    assert (person["card"], person["consent"], len(everyone(edgeid))) == ("0012345", "form 7", 2)


@pytest.mark.parametrize("end", ["", "\n", 'Bench 3,no,"new"\n'])
def test_an_open_quotation_in_any_column_swallows_no_row(load, end):
    refused = load(f'name,suspended,notes\nBench 2,no,"temp\nBench 1,yes,left\n{end}')
    assert "row 2: a quotation mark is left open" in refused.stderr


def test_a_note_may_have_several_lines_and_from_goes_with_to(load, edgeid):
    done = load('Name,From,To,Notes,\nBench 1,2027-01-01,2027-01-05,"one,\ntwo, three",7')
    assert everyone(edgeid)[0][3:5] == ("2027-01-01", "2027-01-05")
    assert "Passed over these columns: Notes, number 5." in done.stderr


def test_a_row_that_is_cut_off_clears_nothing(load, edgeid):
    load(CLEAN)
    assert "ends before its valid_until" in load("name,groups,until\nBench 1,staff").stderr
    assert everyone(edgeid) == EXPECTED
    assert load("name,groups,until\nBench 3,staff").exit_code == 0


def test_too_many_rows_or_cells_are_refused(load):
    assert "over 200,000 rows" in load("name\n" + "a\n" * 200_001).stderr
    assert "10,000,000 cells" in load("name" + "," * 10_000_001).stderr
