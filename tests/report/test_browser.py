"""The page as a browser shows it."""

from contextlib import contextmanager

import numpy as np
import pytest
from report import cases
from report.cases import COSTS, NAMES, ODD_COLUMN, ODD_TARGET, case, table
from sklearn.metrics import confusion_matrix

from fitrank.report import figure

CELLS = ["true_negative", "false_positive", "false_negative", "true_positive"]

# Text that leaves its card, lies on other text, or hides in a table that must be scrolled.
CLASHES = """() => {
  const found = [];
  if (document.documentElement.scrollWidth > innerWidth) found.push("the page scrolls sideways");
  for (const card of document.querySelectorAll(".card")) {
    const edge = card.getBoundingClientRect(), seen = [];
    const walker = document.createTreeWalker(card, NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode()); ) {
      if (!node.data.trim()) continue;
      const range = document.createRange();
      range.selectNodeContents(node);
      for (const box of range.getClientRects()) {
        if (box.left < edge.left || box.right > edge.right) found.push(`cut off: ${node.data}`);
        for (const [other, near] of seen) {
          const across = Math.min(box.right, near.right) - Math.max(box.left, near.left);
          const down = Math.min(box.bottom, near.bottom) - Math.max(box.top, near.top);
          if (other !== node && across > 1 && down > 2) found.push(`${node.data} on ${other.data}`);
        }
        seen.push([node, box]);
      }
    }
  }
  return found;
}"""

# The least contrast (WCAG 2) between any text and what lies behind it.
CONTRAST = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const light = (layers) => {
    for (const colour of layers) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) =>
      byte <= 10 ? byte / 255 / 12.92 : ((byte / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (each) =>
    each ? [...behind(each.parentElement), getComputedStyle(each).backgroundColor] : [];
  const written = [...document.querySelectorAll("main *")].filter((each) =>
    [...each.childNodes].some((node) => node.data?.trim()));
  const ratios = written.map((each) => {
    const ink = getComputedStyle(each)[each instanceof SVGElement ? "fill" : "color"];
    const ratio = light([ink]) / light(behind(each));
    return Math.max(ratio, 1 / ratio);
  });
  return [Math.min(...ratios), light(behind(document.body))];
}"""

# The panel's figures, the confusion matrix, and each curve's cursor as shares of its frame.
STATE = """() => {
  const all = (selector, read) => [...document.querySelectorAll(selector)].map(read);
  const place = (mark) => ["x1", "cx", "cy"].filter((name) => mark.hasAttribute(name))
    .map((name) => parseFloat(mark.getAttribute(name)) / 100);
  return [
    Object.fromEntries(all("[data-figure]", (each) => [each.dataset.figure, +each.textContent])),
    all('[data-chart="confusion"] tbody td', (cell) => +cell.textContent),
    Object.fromEntries(all(".cursor", (at) => [at.closest("figure").dataset.chart, place(at)])),
  ];
}"""


@contextmanager
def opened(browser, folder, **options):
    """The page, which must raise no error and ask for nothing but its own file."""
    address, complaints, requests = (folder / "report.html").as_uri(), [], []
    with browser.new_context(offline=True, **options) as context:
        page = context.new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        yield page
    assert complaints == []
    assert requests == [address]


def shown(page, name):
    return float(page.locator(f'[data-figure="{name}"]').inner_text().replace(",", ""))


@pytest.mark.parametrize("name", NAMES)
def test_no_text_overlaps_or_is_cut_off_on_a_desktop_a_phone_or_paper(browser, exported, name):
    with opened(browser, exported(name)) as page:
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        for media, width in [("screen", 1200), ("screen", 880), ("screen", 360), ("print", 690)]:
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(CLASHES) == [], (media, width)


def test_the_check_of_the_layout_notices_text_that_overlaps(browser, exported):
    with opened(browser, exported("two")) as page:
        page.add_style_tag(content="text { font-size: 90px }")
        assert page.evaluate(CLASHES)


def type_prices(page, **prices):
    for name, value in prices.items():
        page.locator(f'[name="{name}"]').fill(str(value))


def check(page, results, threshold, miss=5, alarm=1, flag="yes"):
    """The panel, the tables and the curves all show what scikit-learn counts at this threshold."""
    chance, score = results.oof_proba()[flag], table()[1]
    actual = ((score > 1) == (flag == "yes"))[chance.index]
    flagged = chance >= threshold
    tn, fp, fn, tp = cells = confusion_matrix(actual, flagged).ravel()
    figures, matrix, cursors = page.evaluate(STATE)
    assert [figures[name] for name in CELLS] == list(cells)
    assert matrix == list(cells if flag == "yes" else cells[::-1])
    misses = (miss * (actual & ~flagged)).sum()
    assert figures["cost"] == pytest.approx((misses + alarm * fp) / len(chance), rel=6e-3)
    recall, share = tp / (tp + fn), flagged.mean()
    assert figures["recall"] == pytest.approx(recall, abs=6e-4)
    assert cursors["roc"] == pytest.approx([fp / (fp + tn), 1 - recall])
    assert cursors["gain"] == pytest.approx([share, 1 - recall])
    if share:
        assert cursors["precision_recall"] == pytest.approx([recall, fp / (tp + fp)])
        assert cursors["lift"][0] == pytest.approx(share)
    for chart in ("cost", "calibration", "ks", "decision", "murphy"):
        assert cursors[chart] == pytest.approx([threshold])
    return tn


def test_the_slider_moves_the_cells_the_cost_and_every_curve(browser, exported):
    results = case("two")
    with opened(browser, exported("two")) as page:
        used, slider, cleared = results.verdict().threshold, page.locator("#slider"), []
        assert shown(page, "threshold") == pytest.approx(used, rel=5e-3)
        check(page, results, used)
        for stop in np.linspace(0, int(slider.get_attribute("max")), 4).astype(int):
            slider.fill(str(stop))
            cleared.append(check(page, results, shown(page, "threshold")))
        assert cleared[0] == 0 == shown(page, "true_positive") + shown(page, "false_positive")
        assert page.locator('[data-figure="precision"]').inner_text() == "–"
        page.locator("#restore").click()
        check(page, results, used)


def test_typed_prices_give_the_threshold_and_the_cost_of_ranking_again(browser, exported):
    results, prices = case("two"), {"false_negative": 1, "false_positive": 3}
    again = results.rerank(decision={"costs": prices}, refit=False).verdict()
    with opened(browser, exported("two")) as page:
        curve = page.locator('[data-chart="cost"] polyline')
        before = curve.get_attribute("points")
        type_prices(page, **prices)
        assert shown(page, "threshold") == pytest.approx(again.threshold)
        check(page, results, again.threshold, miss=1, alarm=3)
        blind = f"Flagging no row would cost {again.outcome.do_nothing_cost:.3f}"
        assert blind in page.locator("#prices").inner_text()
        # Flagging every row, at the left, is now the dearest, and before it was not.
        heights = [
            [float(point.split(",")[1]) for point in points.split()]
            for points in (before, curve.get_attribute("points"))
        ]
        assert [each[0] == min(each) for each in heights] == [False, True]


def test_prices_that_make_no_sense_are_refused_and_change_nothing(browser, exported):
    with opened(browser, exported("two")) as page:
        for typed, told in [("", "as a number"), ("1e300", "as a number"), (-2, "must cost more")]:
            type_prices(page, false_negative=typed)
            assert told in page.get_by_role("alert").inner_text()
            check(page, case("two"), case("two").verdict().threshold)


def test_a_typed_price_multiplies_its_column(browser, tmp_path):
    costs = COSTS | {"false_negative": {"column": "amount", "times": 0.5}}
    results = cases.two(decision={"costs": costs}, positive="no")
    with opened(browser, results.export(tmp_path / "run")) as page:
        assert shown(page, "cost") == pytest.approx(results.verdict().outcome.cost, abs=6e-4)
        type_prices(page, false_negative=2)
        check(page, results, shown(page, "threshold"), miss=2 * table()[0].amount, flag="no")


def test_typed_prices_keep_to_the_runs_limit(browser, tmp_path):
    results = cases.two(decision={"costs": COSTS, "threshold": {"flag_rate": 0.1}})
    with opened(browser, results.export(tmp_path / "run")) as page:
        type_prices(page, false_negative=100)
        assert 28 <= shown(page, "true_positive") + shown(page, "false_positive") <= 32
        assert "Flagging every row" not in page.locator("#prices").inner_text()


def test_a_figure_on_the_half_is_rounded_the_same_way_by_the_script(browser, exported):
    (_, fp), (fn, _) = case("two").verdict().outcome.confusion
    with opened(browser, exported("two")) as page:
        start = page.locator("#slider").input_value()
        for cost in (0.5025, 0.5035):
            type_prices(page, false_negative=(320 * cost - fp) / fn)
            page.locator("#slider").fill(str(int(start) + 1))
            assert f"saved model would cost {figure(cost)}." in page.locator("#prices").inner_text()


def test_the_keyboard_alone_reaches_the_prices_and_a_live_region_tells_the_result(
    browser, exported
):
    with opened(browser, exported("two")) as page:
        status, keyboard = page.get_by_role("status"), page.keyboard
        saved = status.inner_text()

        def tab_to(selector):
            for _ in range(30):
                keyboard.press("Tab")
                if page.locator(f"{selector}:focus-visible").count():
                    return
            pytest.fail(f"Tab never reached {selector}")

        tab_to('[name="false_negative"]')
        keyboard.type("3")
        assert shown(page, "threshold") == 0.25 and "What if" in status.inner_text()
        tab_to("#slider")
        keyboard.press("ArrowRight")
        assert shown(page, "threshold") > 0.25
        spoken = page.get_by_role("slider", name="threshold").get_attribute("aria-valuetext")
        assert float(spoken) == shown(page, "threshold")
        tab_to("#restore")
        keyboard.press("Enter")
        assert status.inner_text() == saved and status.get_attribute("aria-live") == "polite"


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_all_text_stands_out_in_the_readers_theme(browser, exported, theme):
    with opened(browser, exported("two"), color_scheme=theme) as page:
        contrast, background = page.evaluate(CONTRAST)
        assert contrast >= 4.5 and (background < 0.1) == (theme == "dark")


@pytest.mark.parametrize("size", [(1280, 720), (390, 844)])
def test_the_first_screen_holds_the_whole_decision(browser, exported, size):
    with opened(browser, exported("two"), viewport={"width": size[0], "height": size[1]}) as page:
        box = page.locator("header .comparison").bounding_box()
        assert box["y"] + box["height"] <= size[1]
        assert page.locator("#prices").bounding_box()["y"] > box["y"]


def test_without_scripts_the_page_still_shows_the_threshold_in_use(browser, exported):
    with opened(browser, exported("two"), java_script_enabled=False) as page:
        assert shown(page, "threshold") == pytest.approx(case("two").verdict().threshold, rel=5e-3)
        assert sum(shown(page, name) for name in CELLS) == 320


def test_names_and_labels_stay_text(browser, exported):
    with opened(browser, exported("failures")) as page:
        assert page.locator("img, i, u, h1 b").count() == 0
        text = page.locator("main").inner_text()
        for name in (ODD_TARGET, ODD_COLUMN, "</script><i>نعم</i>", "<u>$n_$</u>", "{{ 7 * 7 }}"):
            assert name in text
