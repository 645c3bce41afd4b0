"""tools/board report: JUnit XML and the HTML page."""

from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from support.boards import ON_HOST_DRIVER, board, failed, stream
from support.program import run

MARKUP = '</pre><script>alert(1)</script><img src=x onerror="y"> & ]]> \''


def speeds(*rates):
    sizes = (f"measure: speed_upload {size} {rate} GB/s" for size, rate in zip(("4KiB", "16MiB", "64KiB"), rates))
    return ("speed_upload", "pass", *sizes, f"measure: speed_upload latency {10 * rates[0]} us")


ALPHA = stream(("map_read", "pass"), ("image_copy", "pass"), ("map_write", "pass"), speeds(1, 4, 2))
BETA = stream(
    ("map_read", "pass"),
    ("image_copy", "skip"),
    ("map_write", "fail", f"fail: {MARKUP}", "output: \x01\uffff", "rerun: clmemtest map_write"),
    speeds(0.5, 2, 1),
    ("fill_bytes", "known"),
    device=MARKUP,
)


class Tree(HTMLParser):
    """The page as an HTML parser sees it."""

    def __init__(self, text):
        super().__init__()
        self.builder = ElementTree.TreeBuilder()
        self.feed(text.strip().removeprefix("<!DOCTYPE html>\n"))
        self.root = self.builder.close()

    def handle_starttag(self, tag, attributes):
        self.builder.start(tag, dict(attributes))
        if tag == "meta":
            self.builder.end(tag)

    def handle_endtag(self, tag):
        self.builder.end(tag)

    def handle_data(self, data):
        self.builder.data(data)


def report(folder, files, *options):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    done = board("report", *files, *options, cwd=folder)
    assert done.code == 0, done.err
    return done.out


def texts(element, path):
    return ["".join(found.itertext()) for found in element.iterfind(path)]


@pytest.fixture(scope="session")
def page(tmp_path_factory):
    return Tree(report(tmp_path_factory.mktemp("page"), {"alpha.tap": ALPHA, "beta.tap": BETA})).root


def test_failures_come_first_and_then_differences(page):
    assert texts(page, ".//h2") == [
        *("Causes", "Known failures", "Not run"),
        *("Failures", "Differences", "Other tests", "Measurements"),
    ]
    assert [texts(row, "td")[:3] for row in page.iterfind(".//tbody/tr")] == [
        ["map_write", "pass", "fail"],
        ["image_copy", "pass", "skip"],
        ["map_read", "pass", "pass"],
        ["speed_upload", "pass", "pass"],
        ["fill_bytes", "not run", "known"],
    ]


def test_driver_text_stays_text_and_the_page_needs_no_other_file(page):
    assert MARKUP in texts(page, ".//article//summary") and f"fail: {MARKUP}" in texts(page, ".//pre")[0]
    assert not {"script", "img", "link"} & {element.tag for element in page.iter()}
    links = [element.get(name) for element in page.iter() for name in ("src", "href") if element.get(name)]
    assert links == [f"#{section.get('id')}" for section in page.iter("section")]


def test_a_series_is_a_curve_over_size_for_each_board(page):
    alpha, beta = (
        [tuple(map(float, point.split(","))) for point in line.get("points").split()] for line in page.iter("polyline")
    )
    (x4k, y1), (x64k, y2), (x16m, y4) = alpha
    assert x16m - x64k == pytest.approx(2 * (x64k - x4k), abs=0.3) and x64k > x4k
    assert y2 - y4 == pytest.approx(2 * (y1 - y2), abs=0.3) and y1 > y2
    assert beta[1:] == [(x64k, y1), (x16m, y2)]


def test_a_burn_in_is_plotted_over_time(tmp_path):
    series = ["traffic@10s 8 GB/s", "traffic@20s 8 GB/s", "traffic@40s 4 GB/s", "traffic 6 GB/s"]
    series += ["bank_1.temperature@10s -10.5 C", "bank_1.temperature@40s 60 C"]
    tap = stream(("ram_random", "pass", *(f"measure: ram_random {text}" for text in series)))
    page = Tree(report(tmp_path, {"burn.tap": tap})).root
    rates, heat = (
        [tuple(map(float, at.split(","))) for at in line.get("points").split()] for line in page.iter("polyline")
    )
    assert rates[2][0] - rates[1][0] == pytest.approx(2 * (rates[1][0] - rates[0][0]), abs=0.3)
    assert rates[0][1] == rates[1][1] < rates[2][1] and heat[0][1] > heat[1][1]
    assert {"bank_1.temperature", "-20", "40 s"} <= set(texts(page, ".//text"))
    assert texts(page, ".//h4") == ["traffic (GB/s)"]


def test_other_measurements_are_bars(page):
    (chart,) = page.iterfind(".//div[@class='bars']")
    assert texts(chart, "*") == ["latency (us)", "alpha", "", "10", "beta", "", "5"]
    assert [bar.get("style") for bar in chart.iter("b")] == ["width:100.0%", "width:50.0%"]


def test_odd_measurements_do_not_break_the_plots(tmp_path):
    odd = ["4KiB 0 GB/s", "8KiB 0 GB/s", "rate nan GB/s", "rate inf GB/s", "rate 1", "idle 0 us"]
    tap = stream(("speed_odd", "pass", *(f"measure: speed_odd {text}" for text in odd)))
    page = Tree(report(tmp_path, {"odd.tap": tap})).root
    assert (len(page.findall(".//circle")), texts(page, ".//h4")) == (2, ["idle (us)"])


def test_each_run_gets_a_column_of_its_own(tmp_path):
    page = Tree(report(tmp_path, {"a/run.tap": ALPHA, "b/run.tap": BETA, "console.log": ALPHA + BETA})).root
    assert texts(page, ".//article/h3") == ["a/run.tap", "b/run.tap", "console (run 1)", "console (run 2)"]


@pytest.mark.parametrize(
    "names", [("x.tap", "x.log", "x.tap.1"), ("x\x01.tap", "x.tap", "x\x02.tap"), ("a/x.tap", "b/x.tap", "a/x.tap.1")]
)
def test_no_run_takes_the_place_of_another(tmp_path, names):
    root = ElementTree.fromstring(report(tmp_path, dict(zip(names, [BETA, ALPHA, ALPHA])), "--format=junit"))
    assert [suite.get("failures") for suite in root] == ["1", "0", "0"]
    assert len({suite.get("name") for suite in root}) == 3


WRONG_CODE = {"kind": "validation", "rule": "no-such-rule", "call": "clEnqueueMapBuffer"}
BY_CASE = {
    "gamma.tap": stream(
        failed("map_errors", "empty", **WRONG_CODE),
        (*failed("fill_bytes", "one", "two"), "left: 12 cases after 4 crashes", "time: fill_bytes 1.5"),
        failed("sub_fill", "all", kind="crash", ending="Crash", known=True),
        ("map_read", "pass", "time: map_read 0.25"),
        verdict="data do not trust it",
    ),
    "delta.tap": stream(failed("fill_words", "one"), verdict="data nor this one"),
    "clean.tap": stream(("map_read", "pass"), verdict="clean no fault was found"),
}


def test_the_page_leads_with_verdicts_and_groups_by_cause(tmp_path):
    page = Tree(report(tmp_path, BY_CASE)).root
    assert texts(page, ".//article/p/span[@title]") == ["≠data", "≠data", "✔clean"]
    assert texts(page, ".//p[@class='verdict']") == ["do not trust it", "nor this one", "no fault was found"]
    assert texts(page, ".//p[@class='time']") == ["1.75 s", "", ""]
    data, validation = page.iterfind(".//section[@id='causes']/div")
    assert texts(data, "h3") == ["≠datafill-writes-pattern in clEnqueueFillBuffer"]
    assert texts(data, ".//summary") == ["gamma 2 cases in 1 test", "delta 1 case in 1 test"]
    assert texts(data, "p[@class='rerun']/code") == ["clmemtest --seed 1 fill_bytes/one"]
    assert "does not know the rule" in texts(validation, "p")[0]
    assert texts(page, ".//section[@id='known']//h3/span") == ["✖crash"]
    assert texts(page, ".//li") == ["Left out of fill_bytes: 12 cases after 4 crashes"]


def test_junit_has_verdicts_classes_causes_and_times(tmp_path):
    suite = ElementTree.fromstring(report(tmp_path, BY_CASE, "--format=junit"))[0]
    assert suite.find("properties")[0].attrib == {"name": "verdict", "value": "data do not trust it"}
    assert [case.get("time") for case in suite.iter("testcase")] == [None, "1.500", None, "0.250"]
    assert [failure.get("type") for failure in suite.iter("failure")] == ["validation", "data"]
    lines = [line for line in suite.find("system-out").text.splitlines() if not line.startswith(" ")]
    assert [line.split()[0] for line in lines] == ["verdict:", "[data]", "[validation]", "known", "[crash]"]


def test_a_verdict_of_clean_needs_a_whole_run(tmp_path):
    cut = BY_CASE["clean.tap"].partition("# end")[0]
    assert texts(Tree(report(tmp_path, {"cut.tap": cut})).root, ".//article/p/span[@title]") == ["…unfinished"]


def test_junit_has_every_verdict_with_its_reason(tmp_path):
    report(tmp_path, {"alpha.tap": ALPHA, "beta.tap": BETA}, "-o", "junit.xml")
    root = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert root.attrib == {"name": "clmemtest", "tests": "9", "failures": "1", "errors": "0", "skipped": "2"}
    failure = root.find("testsuite[@name='beta']/testcase[@classname='beta.map'][@name='map_write']/failure")
    assert failure.get("message") == MARKUP and "rerun: clmemtest map_write" in failure.text
    assert [skip.get("message") for skip in root.iter("skipped")] == ["no image support", "known failure: Fail"]


def test_junit_agrees_with_a_real_run(tmp_path):
    real = run(*ON_HOST_DRIVER, "flags_*", "migrate_images", "--require", "migrate_images", "--lava")
    root = ElementTree.fromstring(report(tmp_path, {"real.tap": real.out}, "--format", "junit"))
    assert [case.get("name") for case in root.iter("testcase")] == list(real.results)
    assert [case.get("name") for case in root.iterfind(".//testcase[failure]")] == ["migrate_images"]
    reasons = [real.results[name].reason for name in real.named("skip")]
    assert [skip.get("message") for skip in root.iter("skipped")] == reasons


def test_a_short_run_is_not_green_in_either_format(tmp_path):
    files = {"short.tap": ALPHA[: ALPHA.index("# run: map_write")]}
    problem = "the output stops after 2 results"
    assert ElementTree.fromstring(report(tmp_path, files, "--format=junit")).find(".//error").get("message") == problem
    page = Tree(report(tmp_path, files)).root
    assert page.find(".//h1/span").get("class") == "fail" and f"Not whole: {problem}" in texts(page, ".//p")
