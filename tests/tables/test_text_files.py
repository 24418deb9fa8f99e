"""Delimited text as people save it gives the table of the clean file, or a message."""

import gzip

import pandas as pd
import pytest

from fitrank.errors import ConfigError, DataError
from fitrank.tables import ReadOptions, limits, read_table

HEADER = ["town", "day", "amount", "n", "paid"]
ROWS = [
    ["Köln", "2024-01-31", "1234.5", "3", "yes"],
    ["São Paulo", "2024-02-03", "-0.25", "10", "no"],
    ["Köln", "2024-12-01", "", "7", "yes"],
    ["Genève", "2024-03-04", "20.0", "1", "no"],
]
EXPECTED = pd.DataFrame(
    {
        "town": pd.Categorical([row[0] for row in ROWS]),
        "day": pd.to_datetime([row[1] for row in ROWS]).as_unit("us"),
        "amount": [1234.5, -0.25, None, 20.0],
        "n": [3, 10, 7, 1],
        "paid": pd.Categorical([row[4] for row in ROWS]),
    }
)


def text(separator=",", cell="{}", end="\n"):
    return "".join(separator.join(map(cell.format, row)) + end for row in [HEADER, *ROWS])


CLEAN = text()
VARIANTS = {
    "clean": CLEAN,
    "semicolons": text(";"),
    "tabs": text("\t"),
    "bars": text("|"),
    "spaces": text("  ", '"{}"'),
    "quoted": text(cell='"{}"'),
    "space before quote": text(", ", '"{}"'),
    "padded": text(cell=" {}\xa0"),
    "crlf": text(end="\r\n"),
    "cr": text(end="\r"),
    "doubled line ends": text(end="\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "title": "Sales, by town\n\n" + CLEAN,
    "padded title": "Sales 2024,,,,\n,,,,\n" + CLEAN,
    "export details": "Exported:,2024-05-06\nBy:,billing\n\n" + CLEAN,
    "group names": "where,when,how much,,\n" + CLEAN,
    "underlined header": CLEAN.replace("paid\n", "paid\n-,-,---,-,-\n"),
    "sep line": "sep=;\n" + text(";"),
    "empty rows": CLEAN.replace("yes\n", "yes\n\n  \n,,,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "separator after data only": CLEAN.replace("yes\n", "yes,\n").replace("no\n", "no,\n"),
    "totals": CLEAN + "Total,,1254.25,21,\n",
    "totals and mean": CLEAN + "\nSum,,1254.25,21,\nAverage,,418.08,5.25,\n",
    "decimal commas": text(";").replace(".", ","),
    "letter case": CLEAN.replace("7,yes", "7,YES"),
    "decomposed accents": CLEAN.replace("Köln,2024-12", "Ko\u0308ln,2024-12"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": text("\t", end="\r\n").encode("utf-16"),
    "utf-16 without bom": CLEAN.encode("utf-16-le"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode("cp1252")),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "DATA.CSV"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, ReadOptions(**options))

    return read


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_clean_table(read, variant):
    pd.testing.assert_frame_equal(read(VARIANTS[variant]).frame, EXPECTED)


@pytest.mark.parametrize(
    ("variant", "words"),
    [
        ("title", '"Sales"'),
        ("totals", "totals on line 6"),
        ("decimal commas", "decimal comma"),
        ("letter case", '"YES" into "yes"'),
        ("windows-1252", "1252"),
    ],
)
def test_a_note_says_what_was_done(read, variant, words):
    assert words in " ".join(read(VARIANTS[variant]).notes)
    assert read(CLEAN).notes == ()


@pytest.mark.parametrize(
    "word",
    [
        *("José", "£5 note", "€ zone", "Ñuñoa", "at 20°C", "it’s"),
        *("µg", "a – b", "Città", "m²", "Straße", "Zürich", "façade", "São", "À la"),
        *("Århus", "crème", "Tromsø", "£1", "price in £", "½"),
        *("naïve", "Perù", "Sète", "Michèle", "Peña", "nº", "Bodø", "Ålesund", "Covilhã", "août"),
    ],
)
@pytest.mark.parametrize("n_plain", [5, 3000])
def test_a_western_file_with_one_accent_is_not_misread(read, word, n_plain):
    content = "place,size\n" + "a place with a plain old name,1\n" * n_plain + f"{word},2\n"
    assert read(content.encode("cp1252")).frame["place"].iloc[-1] == word


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1250", ["Łódź"]),
        ("cp1250", ["Plzeň", "Děčín", "Brno", "Třebíč", "Příbram"]),
        ("cp1250", ["Győr", "Pécs"]),
        ("cp1250", ["Přerov", "Praha", "Brno"]),
        ("cp1254", ["Eskişehir", "Ankara", "Bursa"]),
        ("cp1250", ["Gdańsk", "Warszawa", "Szczecin"]),
        ("cp1251", ["Москва", "Казань", "Новосибирск"]),
        ("cp1253", ["Αθήνα", "Θεσσαλονίκη", "Πάτρα"]),
        ("cp1255", ["ירושלים", "חיפה", "תל אביב"]),
        ("cp1256", ["القاهرة", "الرياض", "دبي"]),
        ("cp874", ["กรุงเทพ", "เชียงใหม่"]),
        ("cp932", ["東京都", "さいたま市", "ヨコハマ"]),
    ],
)
def test_other_code_pages_are_detected(read, encoding, words):
    content = "town,n\n" + "".join(f"{word},1\n" for word in words * 5)
    assert read(content.encode(encoding)).frame["town"].tolist() == words * 5


@pytest.mark.parametrize("n_plain", [5, 3000])
@pytest.mark.parametrize(
    ("encoding", "words", "readings"),
    [
        ("cp1250", ["Plzeň", "Děčín"], '"Plzeт" in Windows-1251 is "Plzeň" in Windows-1250'),
    ],
)
def test_a_close_call_is_settled_by_the_option_or_by_training(
    read, tmp_path, encoding, words, readings, n_plain
):
    cells = ["yes"] * n_plain + words
    content = ("word,n\n" + "".join(f"{cell},1\n" for cell in cells)).encode(encoding)
    with pytest.raises(DataError, match=rf"{readings}.*data\.encoding"):
        read(content)
    table = read(content, encoding=encoding)
    assert table.frame["word"].tolist() == cells
    assert read_table(tmp_path / "DATA.CSV", like=table.columns).frame.equals(table.frame)


def test_a_label_from_training_outweighs_western_spelling(read, tmp_path):
    content = "word,n\ndomů,1\nplain,2\n".encode("cp1250")
    table = read(content, encoding="cp1250")
    assert read_table(tmp_path / "DATA.CSV", like=table.columns).frame.equals(table.frame)


def test_a_guessed_code_page_shows_words_as_they_were_read(read):
    content = "town,size\nBern,1\nZürich,2\nGenève,3\nZürich,4\n".encode("cp1252")
    assert 'spells "Zürich", "Genève". If' in read(content).notes[0]
    assert not read(content, encoding="cp1252").notes


def test_the_encoding_option_overrides_detection(read):
    assert read(CLEAN.encode("mac-roman"), encoding="mac-roman").frame.equals(EXPECTED)
    assert read(CLEAN.encode("utf-8-sig"), encoding="utf-8").frame.equals(EXPECTED)
    with pytest.raises(DataError, match=r"line 2.*data\.encoding"):
        read(CLEAN.encode("cp1252"), encoding="utf-8")
    with pytest.raises(ConfigError, match="klingon"):
        read(CLEAN, encoding="klingon")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n3\n4,5\n", "line 3: the row has 1 cell, and the header 2"),
        ("a,b\n1,2\n3,4,5\n4,5\n", "line 3: the row has 3 cells"),
        ("a,b,c\n1,2\n3,4\n5,6\n", "line 2: the row has 2 cells"),
        (
            'Title\n\na,b\n"x\ny",1\n\nz,2\nz,two\nz,3\n',
            'line 8, column "b": "two" is not a number',
        ),
        ('a,b\n1,"x\n2,y\n3,z\n', "line 2: a quote is opened"),
        ('a,b\n1,"x\n2,y\n3,"z"\n', "line 2: a quote is opened"),
        ("a,b,a\n1,2,3\n", 'line 1: the column name "a" is repeated'),
        ("a,b\nmm,g\n1,2\n3,4\n", 'line 2, column "a": "mm"'),
        ("", "is empty"),
        ("a,b\n", "no rows"),
        (gzip.compress(CLEAN.encode())[:-20], "damaged"),
        (b"PK\x03\x04 and no more", "not an xlsx workbook"),
        (b"PAR1 and no more", "damaged"),
        (b"\xd0\xcf\x11\xe0", "old xls"),
    ],
)
def test_a_broken_file_gets_a_message_with_the_place(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


def test_a_missing_file_is_named_with_its_nearest_neighbour(tmp_path):
    (tmp_path / "sales.csv").touch()
    with pytest.raises(DataError, match=r'no such file.*"sales\.csv"'):
        read_table(tmp_path / "sale.csv")
    (tmp_path / "empty").mkdir()
    with pytest.raises(DataError, match="folder with no CSV"):
        read_table(tmp_path / "empty")


@pytest.mark.parametrize("block", [40, 10**6])
def test_quotes_between_tabs_need_not_match(read, monkeypatch, block):
    monkeypatch.setattr(limits, "BLOCK_BYTES", block)
    notes = ['"Soon" he said', '"never closed', "plain", 'ends so"', '5" disk', '"a "b" c"'] * 50
    content = "n\tnote\n" + "".join(f"{i}\t{note}\n" for i, note in enumerate([*notes, '"last']))
    assert read(content).frame["note"].tolist() == [*notes, '"last']


def test_quotes_between_tabs_join_lines_only_in_a_file_that_quotes(read):
    content = 'n\tnote\n1\t"a\n2\tb"\n'
    assert read(content).frame["note"].tolist() == ['"a', 'b"']
    assert read(content + '3\t"c ""d"""\n').frame["note"].tolist() == ["a\n2\tb", 'c "d"']


def test_a_cell_may_span_lines_and_blocks(read, monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_BYTES", 50)
    notes = [f'a,\n"b" {i}\nend' if i % 7 == 0 else f'{i}" disk' for i in range(1, 200)]
    cells = ['"' + n.replace('"', '""') + '"' if "\n" in n else n for n in notes]
    content = "n,note\n" + "".join(f"{i},{cell}\n" for i, cell in enumerate(cells))
    assert read(content).frame["note"].tolist() == notes


@pytest.mark.parametrize(
    ("content", "names", "n_rows"),
    [
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n6.3,2.9,virginica\n", ("x0", "x1", "x2"), 3),
        ("5.1  3.5 1\n 4.9 3.0 0\n6.3 12.9 1\n", ("x0", "x1", "x2"), 3),
        ("land,2019,2020\nPeru,1,2\nChad,3,4\n", ("land", "2019", "2020"), 2),
        ("0,1,2\n0.5,0.1,1\n0.2,0.3,0\n", ("0", "1", "2"), 2),
        (",y\n0,a\n1,b\n", ("Unnamed: 0", "y"), 2),
        (",a,b\nr1,1,2\nr2,3,4\n", ("Unnamed: 0", "a", "b"), 2),
        (",who,n\nr1,Al,?x\nr2,Bo,1\nr3,Cy,y\nr4,Di,2\nr5,Ed,3\n", ("Unnamed: 0", "who", "n"), 5),
        (",Sales\nn,y\n1,5\n2,7\n", ("n", "y"), 2),
        (",Sales,Sales\nwho,a,b\nAl,1,2\nBo,3,4\n", ("who", "a", "b"), 2),
        ("full name\nAda King\nAl Bo\n", ("full name",), 2),
        ("score\n0,5\n0,75\n", ("score",), 2),
        ("score\n1\n\n3\n\n", ("score",), 3),
        ("a,tags\n1,x;y;z\n2,x;y;w\n", ("a", "tags"), 2),
        ("a,b\nx,y\nz,w\n", ("a", "b"), 2),
        ("firm,n\nShell,5\nEni,7\nTotal,9\n", ("firm", "n"), 3),
        ("firm,n\nShell,5\nEni,7\nTotal,12\n", ("firm", "n"), 2),
        ("k,n\na,1\nb,2\nc,3\nd,4\ne,5\n,15\n", ("k", "n"), 6),
        ("k,n\na,1\nb,2\nc,3\nd,4\ne,5\n,6\n", ("k", "n"), 6),
    ],
)
def test_the_header_and_the_rows_are_told_apart(read, content, names, n_rows):
    table = read(content)
    assert (table.names, len(table)) == (names, n_rows)


def test_a_column_that_is_not_used_is_never_refused(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("a,b,c,c\n1,03/04/2025,1,2\n2,05/06/2025,3,4\n")
    for choice in ({"ignore": ["b", "c"]}, {"only": ["a"]}):
        assert read_table(path, **choice).frame["b"].tolist() == ["03/04/2025", "05/06/2025"]


def test_the_real_tables_equal_what_pandas_reads(real_data):
    paths = sorted((real_data / "tables").iterdir())
    assert paths
    for path in paths:
        table = read_table(path)
        separator = max(",;\t", key=path.read_text().partition("\n")[0].count)
        expected = pd.read_csv(
            path,
            sep=separator,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=["", "NA"],
            dtype={"PID": str, "MS SubClass": str},
        )
        for name in expected.select_dtypes("str"):
            cells = expected[name].str.strip()
            expected[name] = pd.to_datetime(cells) if name == "dteday" else cells.astype("category")
        pd.testing.assert_frame_equal(table.frame, expected, check_exact=True)
