import pytest

from fitrank.tables import read_table


@pytest.fixture
def read(tmp_path):
    def read(*rows):
        (path := tmp_path / "a.csv").write_text("\n".join(("shop,sold,kind", *rows)), "utf-8")
        return read_table(path)

    return read


@pytest.mark.parametrize("last", ["Total,7,-", "All,7,"])
def test_totals_that_add_up_are_skipped_whatever_stands_beside_them(read, last):
    table = read("a,1,x", "b,2,y", "c,4,x", last)
    assert table.frame["sold"].tolist() == [1, 2, 4]
    assert "line 5" in table.notes[0]


@pytest.mark.parametrize(
    "last",
    ["Total,8,y", "Total Energies,3,y", "All,8,", "d,7,y", "Total,7,y", "Average,2.33,", ",7,"],
)
def test_a_last_row_that_only_resembles_totals_is_data(read, last):
    assert len(read("a,1,x", "b,2,y", "c,4,x", last)) == 4


@pytest.mark.parametrize("labels", [("Subtotal",) * 2, ("a Total", "b Total")])
def test_subtotals_go_with_the_grand_total_that_they_add_up_to(read, labels):
    rows = ("a,1,x", "a,2,y", f"{labels[0]},3,", "b,4,x", "b,5,y", f"{labels[1]},9,")
    table = read(*rows, "Grand Total,12,")
    assert table.frame["sold"].tolist() == [1, 2, 4, 5]
    assert table.notes == ('Skipped the totals on line 8 ("Grand Total"), and 2 more like it.',)


def test_a_category_named_total_is_data(read):
    assert len(read("Total,1,x", "Shell,2,y", "Total,4,x", "Shell,3,x", "Total,5,y")) == 5


@pytest.mark.parametrize("cells", [(" $ 5.50 ", " $ -   "), ("5.50 €", "- €")])
def test_the_dash_of_an_accounting_format_is_zero(read, cells):
    assert read(*(f"a,{cell},x" for cell in cells)).frame["sold"].tolist() == [5.5, 0]
