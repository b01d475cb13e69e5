"""The report's page in a real browser."""

import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import sync_playwright

NAME = "<img src=x onerror=alert(1)>&amp;<!--<script>.json"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def write_report(folder, *arguments):
    (folder / NAME).write_text(
        '{"model_type": "llama", "head_dim": 64, "max_position_embeddings": 4096}'
    )
    line = [sys.executable, "-m", "ropecheck", "report", *arguments, "-o", "report.html"]
    assert subprocess.run(line, cwd=folder, capture_output=True).returncode in (0, 1)
    return folder / "report.html"


def open_page(browser, file, **options):
    page, trouble = browser.new_page(**options), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("dialog", trouble.append)
    page.on("request", lambda request: request.url == file.as_uri() or trouble.append(request.url))
    page.goto(file.as_uri())
    return page, trouble


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (375, "dark")])
@pytest.mark.parametrize(
    ("arguments", "charts"),
    [
        (["cpu", "plain:framework", "--model", NAME, "--dtype", "f32,bf16"], 10),
        (["--model", "gemma-4"], 22),
        (["fault:tail-unwritten", "--model", "phi-2", "--context", "1", "--dtype", "f32"], 6),
    ],
)
def test_it_draws_with_no_error_or_request_and_fits(
    browser, tmp_path, arguments, charts, width, scheme
):
    file = write_report(tmp_path, *arguments)
    page, trouble = open_page(
        browser, file, viewport={"width": width, "height": 800}, color_scheme=scheme
    )
    assert page.evaluate("Object.keys(Chart.instances).length") == charts
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert file.stat().st_size < 3e6
    assert trouble == []


def test_names_are_text_hovering_shows_values_and_it_prints_on_white(browser, tmp_path):
    file = write_report(tmp_path, "cpu", "--model", NAME)
    page, trouble = open_page(browser, file, color_scheme="dark")
    assert page.inner_text("h1") == f"RoPE accuracy for {NAME}"
    page.select_option("[data-kind=heat] select", "bf16")
    heat = page.locator("[data-kind=heat] canvas")
    heat.hover()
    tooltip = "canvas => Chart.getChart(canvas).tooltip.body?.[0].lines[0]"
    assert "plane" in page.wait_for_function(tooltip, arg=heat.element_handle()).json_value()
    background = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(background) != "rgb(255, 255, 255)"
    page.emulate_media(media="print")
    assert page.evaluate(background) == "rgb(255, 255, 255)"
    assert trouble == []


def test_equal_targets_both_show_and_no_bound_lies_among_the_measurements(browser, tmp_path):
    file = write_report(tmp_path, "cpu", "cpu:table", "--dtype", "bf16")
    page, trouble = open_page(browser, file)
    lines = page.locator("[data-kind=curves] canvas").evaluate(
        "canvas => Chart.getChart(canvas).data.datasets.map(s => [s.label, s.pointRadius])"
    )
    assert not any("bound" in label for label, _ in lines)
    first, second = (
        {i for i, radius in enumerate(dict(lines)[name]) if radius} for name in ("cpu", "cpu:table")
    )
    assert len(first) > 3 and len(second) > 3 and not first & second
    assert "Quote the safe context" in page.inner_text("main")
    assert "Permission is hereby granted" in page.text_content("details")
    assert trouble == []


def test_on_paper_charts_keep_their_height_and_numbers_stay_whole(browser, tmp_path):
    file = write_report(tmp_path, "cpu", "plain:framework", "--model", "phi-2")
    page, trouble = open_page(browser, file, viewport={"width": 718, "height": 1000})
    page.emulate_media(media="print")
    heights = "boxes => boxes.map(box => box.clientHeight)"
    assert min(page.locator("figure > div").evaluate_all(heights)) >= 220
    lines = """cells => cells.map(cell => {
        const text = document.createRange();
        text.selectNodeContents(cell);
        return text.getClientRects().length;
    })"""
    assert max(page.locator("td:not(:first-child)").evaluate_all(lines)) == 1
    assert page.evaluate("document.documentElement.scrollWidth") <= 718
    assert trouble == []
