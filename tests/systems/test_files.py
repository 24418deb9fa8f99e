"""Truths and outputs in files as people save them."""

import gzip

import pandas as pd
import pytest

from fitrank.errors import ConfigError, DataError
from fitrank.systems import compare, score


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        (path := tmp_path / name).write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return path

    return save


SAID = "le café est prêt\nà bientôt\n"


@pytest.mark.parametrize(
    "content",
    [
        SAID.encode("utf-8-sig"),
        SAID.replace("\n", "\r\n").encode("utf-16"),
        SAID.replace("\n", "\r"),
        SAID.encode("cp1252"),
        gzip.compress(SAID.encode()),
    ],
    ids=["bom", "utf-16", "cr", "windows-1252", "gzip"],
)
def test_lines_of_text_score_alike_however_they_are_saved(save, content):
    assert score("wer", save("said.txt", content), ["le café est là", "à bientôt"]) == 1 / 6


def test_a_carriage_return_inside_a_line_does_not_end_it(save):
    assert score("cer", save("said.txt", "a\rb\nc\n"), ["a\rb", "c"]) == 0


def test_a_guessed_code_page_is_stated_and_can_be_overridden(save):
    said = save("said.txt", SAID.encode("cp1252"))
    notes = compare(said, {"a": SAID.splitlines()}, "wer").attrs["notes"]
    assert "said.txt: Read as Windows-1252" in notes[0]
    assert score("wer", save("pl.txt", "Łódź".encode("cp1250")), ["Łódź"], encoding="cp1250") == 0
    with pytest.raises(DataError, match="line 1: this is not utf-8 text"):
        score("wer", said, SAID.splitlines(), encoding="utf-8")


def test_separate_accents_count_as_errors_and_are_pointed_out(save):
    board = compare(["un café"], {"a": save("a.txt", "un cafe\u0301")}, "wer")
    assert board["wer"][0] == 0.5
    assert "a.txt is not in Unicode's composed form" in board.attrs["notes"][0]


def test_a_gzipped_run_is_read_and_a_cut_one_is_refused(save):
    judgements = save("qrels.txt", "1 0 a 0\n1 0 b 1\n".encode("utf-16"))
    run = gzip.compress(b"1 Q0 a 1 2.0 x\n1 Q0 b 2 1.0 x\n")
    assert score("mrr", judgements, save("run.gz", run)) == 0.5
    with pytest.raises(DataError, match=r"cut\.gz is damaged"):
        score("mrr", judgements, save("cut.gz", run[:-12]))


def test_what_the_reader_skips_is_stated(save):
    truth = save("truth.csv", "shop,sold\na,1\nb,2\nc,4\nTotal,7\n")
    board = compare(truth, {"a": [1, 2, 1]}, "mae", target="sold")
    assert board["mean_absolute_error"][0] == 1
    assert "truth.csv: Skipped the totals on line 5" in board.attrs["notes"][0]


def test_ids_are_matched_as_typed_but_for_spaces(save):
    truth = save("truth.csv", "key,y\nabc,1\nABC,0\nNA,1\n007,0\n7,1\n")
    output = save("a.csv", "prediction, key\n1, 7\n0, 007\n1, NA\n1, ABC\n1, abc\n")
    assert score("accuracy", truth, output, id="key") == 0.8


def test_yes_and_capital_yes_are_one_label_across_files(save):
    truth, output = save("t.csv", "y\nyes\nYES\nyes\nno\n"), "prediction\nYes\nYes\nNo\nNo\n"
    assert score("recall", truth, save("a.csv", output)) == pytest.approx(2 / 3)


def test_an_ambiguous_cell_names_the_option_that_settles_it(save):
    truth = save("truth.csv", "k;y\na;1,234\nb;2,345\n")
    with pytest.raises(DataError, match=r'line 2.*--type "y"=decimal-point'):
        score("mae", truth, [1.234, 2.345], target="y")
    assert score("mae", truth, [1.234, 2.345], target="y", types={"y": "decimal-comma"}) == 0


def test_a_sheet_can_be_named(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "truth.xlsx") as book:
        for name, values in (("train", [0, 1, 1]), ("test", [1, 0])):
            pd.DataFrame({"y": values}).to_excel(book, sheet_name=name, index=False)
    assert score("accuracy", path, [1, 1], sheet="test") == 0.5
    with pytest.raises(ConfigError, match="--sheet"):
        score("accuracy", path, [1, 1], sheet="other")


def test_a_connection_string_in_a_files_place_keeps_its_password():
    with pytest.raises(DataError, match="cannot be read") as refused:
        score("map", "host=db password=hunter2", {"q": {"d": 1.0}})
    assert "hunter2" not in str(refused.value)
