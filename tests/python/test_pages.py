"""The pages of `diff --html` and `report`, in headless Chromium."""

import itertools

import pytest


def grid(time_of):
    points = itertools.product([32, 64, 128], [1, 2])
    return [({"block": block, "tile": tile}, time_of(block, tile)) for block, tile in points]


def rows_of(page, selector):
    cells = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return page.locator(f"{selector} tr").evaluate_all(cells)


@pytest.fixture
def two_devices(warptune, cache_file, open_page):
    old = cache_file("old.json", "Old", grid(lambda block, tile: block / 32 * tile))
    results = grid(lambda block, tile: "RuntimeFailedConfig" if block == 64 else 256 / block / tile)
    warptune("diff", old, cache_file("new.json", "New", results[1:]), "--html", "diff.html")
    return open_page("diff.html")


def test_the_transfer_map_colours_what_was_measured_alone(two_devices):
    table = "section:has-text('winner of')"
    assert rows_of(two_devices, table)[1:3] == [
        ["Old", "100.0%", "not measured"],
        ["New", "12.5%", "100.0%"],
    ]
    cells = two_devices.locator(f"{table} td")
    colours = cells.evaluate_all("cells => cells.map(cell => cell.style.backgroundColor)")
    assert colours[1] == ""
    assert colours[0] == colours[3] != colours[2] != ""


def test_each_device_has_its_charts(two_devices):
    page = two_devices
    assert page.locator("#spread text.winner").text_content() == "winner 1 ms"
    assert page.locator("#effects h3").all_text_contents()[1].startswith("block")
    assert rows_of(page, "#map")[1:] == [["1", "100", "50", "25"], ["2", "50", "25", "13"]]
    assert "None failed" in page.locator("#failures").text_content()

    page.get_by_role("button", name="New", exact=True).click()
    assert page.locator("#progress circle").text_content() == "1 ms after 5"
    assert page.locator("#failures summary").text_content() == "launch_error: 2"
    page.get_by_label("across").select_option("block")
    page.get_by_label("down").select_option("tile")
    assert sorted(rows_of(page, "#map")[1:]) == [
        ["1", "", "\u00d7", "50"],
        ["2", "25", "\u00d7", "100"],
    ]


def test_the_table_sorts_and_filters_with_failures_last(two_devices):
    page = two_devices
    page.get_by_role("button", name="New", exact=True).click()

    def column(index):
        return [row[index] for row in rows_of(page, "#results")[1:]]

    assert column(1) == ["1 ms", "2 ms", "4 ms", "launch_error", "launch_error"]
    page.locator("#results").get_by_role("button", name="time").click()
    assert column(1) == ["4 ms", "2 ms", "1 ms", "launch_error", "launch_error"]
    page.locator("#results").get_by_role("button", name="block").click()
    assert column(2) == ["32", "64", "64", "128", "128"]
    page.get_by_label("Filter").fill("tile=2 launch")
    assert column(2) == ["64"]


def test_names_from_files_stay_text(warptune, cache_file, open_page):
    name = "</script><!--<img src=x onerror=console.log(1)>&amp;"
    results = [({name: value, "__proto__": 1}, 1.0 + i) for i, value in enumerate([name, "b"])]
    warptune("report", cache_file("odd.json", name, results, kernel=name), "-o", "report.html")
    page = open_page("report.html")
    assert page.locator("img").count() == 0
    assert page.title() == f"warptune: {name}"
    assert page.locator("h2").first.text_content() == f"{name} for size_x=4096"
    assert [row[2] for row in rows_of(page, "#results")] == [name, name, "b"]


def test_a_set_without_a_valid_result_still_has_a_page(warptune, cache_file, open_page):
    failed = cache_file("failed.json", "GPU", grid(lambda *_: "CompilationFailedConfig"))
    warptune("report", failed)
    page = open_page("warptune-report.html")
    assert page.locator("#failures summary").text_content() == "compile_error: 6"


def test_a_report_of_a_tuning_marks_the_default(tmp_path, warptune, open_page):
    (tmp_path / "k.cl").write_text("__kernel void k(__global int* x) { x[get_global_id(0)] = 1; }")
    (tmp_path / "k.yaml").write_text(
        "{version: 1, kernel: {source: k.cl, function: k}, problem: {n: [64, 128]},"
        " parameters: {block: [16, 32]}, launch: {block: block, grid: n // block},"
        " arguments: [{name: x, type: int32, size: n, access: write}]}"
    )
    warptune("tune", "k.yaml")
    warptune("report", "k.yaml")
    page = open_page("warptune-report.html")
    assert page.locator("#spread text.default").text_content().startswith("default")
    chooser = page.get_by_label("Space and problem")
    assert chooser.locator("option").all_text_contents() == ["k for n=64", "k for n=128"]
    chooser.select_option(index=1)
    assert len(rows_of(page, "#results")) == 3


def test_the_document_stays_small_at_100000_results(warptune, cache_file, open_page):
    results = [({"a": i % 1000, "b": i // 1000}, 1.0 + (i * 7919) % 100003) for i in range(100000)]
    warptune("report", cache_file("large.json", "GPU", results), "-o", "large.html")
    page = open_page("large.html")
    page.get_by_role("button", name="Next").click()
    assert page.get_by_role("status").text_content() == "26 to 50 of 100,000"
    assert page.locator("*").count() < 3000
