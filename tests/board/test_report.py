"""tools/board report: JUnit XML and the HTML page."""

from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from support.boards import ON_HOST_DRIVER
from support.program import run

from .streams import CRASH, FORMATS, board, failed, fault, quiet, stream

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


def test_failed_tests_come_first_and_then_differences(page):
    titles = ["Failed", "Different between runs", "Other tests", "Not run", "Measurements"]
    assert texts(page, ".//section[@id='tests']/details/summary/b") == titles
    assert [texts(row, "*") for row in page.iterfind(".//tbody/tr[th]")] == [
        ["map_write", "✔ pass", "✖ fail"],
        ["image_copy", "✔ pass", "– skip"],
        ["map_read", "✔ pass", "✔ pass"],
        ["speed_upload", "✔ pass", "✔ pass"],
        ["fill_bytes", "not run", "! known"],
    ]


def test_driver_text_stays_text_and_the_page_needs_no_other_file(tmp_path):
    text = MARKUP.replace(";", "")
    closing = [*fault(1, text, "a/x", passes=text, rule=text), f"feature: maps avoid; faults: 1, 9; why: {text}"]
    closing += [f"feature: {text} ok", f"fault: 2 {text} new", f"summary: {text}"]
    files = {"beta.tap": BETA, "<b>.tap": stream(failed("a", "x"), closing=closing, verdict=f"data {text}")}
    page = Tree(report(tmp_path, files)).root
    assert MARKUP in texts(page, ".//span[@class='device']") and text in texts(page, ".//span[@class='traits']//b")
    assert any(f"fail: {MARKUP}" in block for block in texts(page, ".//pre"))
    assert not {"script", "img", "link"} & {element.tag for element in page.iter()}
    links = {element.get(name) for element in page.iter() for name in ("src", "href") if element.get(name)}
    assert links == {f"#{element.get('id')}" for element in page.iterfind(".//*[@id]")}


def test_a_series_is_a_curve_over_size_for_each_run(page):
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
    assert texts(page, ".//article/details/summary/b") == [
        "Aa/run.tap",
        "Bb/run.tap",
        "Cconsole (run 1)",
        "Dconsole (run 2)",
    ]


@pytest.mark.parametrize(
    "names", [("x.tap", "x.log", "x.tap.1"), ("x\x01.tap", "x.tap", "x\x02.tap"), ("a/x.tap", "b/x.tap", "a/x.tap.1")]
)
def test_no_run_takes_the_place_of_another(tmp_path, names):
    root = ElementTree.fromstring(report(tmp_path, dict(zip(names, [BETA, ALPHA, ALPHA])), "--format=junit"))
    assert [suite.get("failures") for suite in root] == ["1", "0", "0"]
    assert len({suite.get("name") for suite in root}) == 3


RUNS = {
    "gamma.tap": stream(
        failed("map_errors", "empty", kind="validation", rule="no-such-rule"),
        (*failed("fill_bytes", "one", "two"), "left: 12 cases after 4 crashes", "time: fill_bytes 1.5"),
        failed("sub_fill", "all", **CRASH, known=True),
        ("map_read", "pass", "time: map_read 0.25"),
        closing=[
            *fault(1, "fill, offset", "fill_bytes/two", "fill_bytes/one", passes="fill, not offset"),
            *fault(2, "sub-buffer", "sub_fill/all", kind="crash", rule="legal-call-survives", known=True),
            *fault(3, "map", "map_errors/empty", kind="validation", rule="no-such-rule"),
            *("feature: fills avoid; faults: 1, 2; later: key", "feature: maps ok", "feature: svm absent"),
        ],
        verdict="data do not trust it",
    ),
    "delta.tap": stream(
        failed("fill_words", "one"),
        closing=[*fault(1, "fill", "fill_words/one"), "feature: fills avoid; faults: 1", "feature: maps untested"],
        verdict="data nor this one",
    ),
    "clean.tap": stream(("map_read", "pass"), closing=["feature: maps ok"], verdict="clean no fault was found"),
}
VERDICTS = ".//article/details/summary/span[@title]"


@pytest.fixture(scope="session")
def page_of_runs(tmp_path_factory):
    return Tree(report(tmp_path_factory.mktemp("runs"), RUNS)).root


def test_the_page_opens_with_drivers_verdicts_and_features(page_of_runs):
    page = page_of_runs
    assert texts(page, ".//h2") == ["Features", "Faults", "Tests"]
    assert texts(page, ".//span[@class='driver']") == ["Example 4.5 Example GPU"] * 3
    assert texts(page, VERDICTS) == ["≠data", "≠data", "✔clean"]
    assert texts(page, ".//p[@class='verdict']") == ["do not trust it", "nor this one", "no fault was found"]
    assert "1.75 s" in texts(page, ".//article//dd")
    assert [texts(row, "*") for row in page.iterfind(".//section[@id='features']//tr")] == [
        ["Feature", "Agamma", "Bdelta", "Cclean"],
        ["fills", "✖ avoid A1 A2", "✖ avoid B1", ""],
        ["maps", "✔ ok", "? untested", "✔ ok"],
        ["svm", "– absent", "", ""],
    ]
    assert texts(page, ".//li") == ["fill_bytes: 12 cases after 4 crashes"]


def test_each_run_keeps_its_own_faults(page_of_runs):
    faults = page_of_runs.findall(".//details[@class='fault']")
    assert [texts(one, "summary/*") for one in faults] == [
        ["A1", "≠data", "fails when fill, offset passes when fill, not offset", "2 cases"],
        ["A2", "✖crash", "fails when sub-buffer passes when unknown", "known, 1 case"],
        ["A3", "△validation", "fails when map passes when unknown", "1 case"],
        ["B1", "≠data", "fails when fill passes when unknown", "1 case"],
    ]
    rule, rerun, example, cases = texts(faults[0], "dl/dd")
    assert "A fill repeats its whole pattern" in rule and '"Filling Buffer Objects", since OpenCL 1.2' in rule
    assert rerun == "clmemtest --seed 1 fill_bytes/two" and "wrong data in one" in example
    assert cases.endswith("fill_bytes/one  fill_bytes/two")
    assert "does not know the rule" in texts(faults[2], "dl/dd")[0]


def test_a_quiet_run_has_the_same_features_and_faults(tmp_path, page_of_runs):
    page = Tree(report(tmp_path, {name: quiet(tap) for name, tap in RUNS.items()})).root
    for path in (VERDICTS, ".//section[@id='features']//td", ".//details[@class='fault']/summary"):
        assert texts(page, path) == texts(page_of_runs, path)
    assert texts(page, ".//code[@class='rerun']")[0] == "fill_bytes/two"
    suite = ElementTree.fromstring(report(tmp_path, {"quiet.tap": quiet(RUNS["gamma.tap"])}, "--format=junit"))[0]
    assert suite.get("failures") == "2" and "fails when: fill, offset" in suite.find("system-out").text


def test_an_older_file_shows_its_findings_and_says_what_it_cannot_tell():
    page = Tree(board("report", FORMATS / "0.2.0/findings.tap").out).root
    assert [note.count("annot tell") for note in texts(page, ".//p[@class='note']")] == [1, 1]
    classes = page.findall(".//details[@class='fault']")
    assert [texts(one, "summary/span[@title]") + texts(one, "div/details/summary") for one in classes] == [
        ["≠data", "sub_fill 5 cases"],
        ["✖crash", "sub_read_rect 10 cases"],
        ["△validation", "sub_overlap_errors 1 case"],
    ]


def test_image_formats_stand_by_operation(tmp_path):
    tap = stream(
        (*failed("image_2d_copy", "r.half_float"), "passed: r.float rg.float a.float rgb.unorm_short_565"),
        (*failed("image_1d_buffer_copy", "r.half_float"), "passed: r.float"),
        ("image_2d_host_ptr", "pass", *(f"passed: {name}.use_host_ptr" for name in ("r.float", "rg.float", "a.float"))),
        ("image_range_errors", "pass", "passed: write.x"),
    )
    section = Tree(report(tmp_path, {"run.tap": tap})).root.find(".//section[@id='formats']")
    assert texts(section, "details/summary") == ["Arun 5 formats; failures in copy"]
    assert texts(section, ".//thead//th") == ["Formats", "copy", "host_ptr"]
    assert [texts(row, "td") for row in section.iterfind(".//tbody/tr")] == [
        ["✖ 1d_buffer, 2d", "–"],
        ["✔", "✔"],
        ["✔", "–"],
    ]
    assert texts(section, ".//p[@class='names']") == ["a.float  r.float  rg.float"]


def test_a_format_that_a_crashing_test_did_not_reach_has_not_passed(tmp_path):
    tap = stream(
        ("image_2d_fill", "pass", "passed: r.float rg.float"),
        (*failed("image_1d_buffer_fill", "r.float", **CRASH), "left: 1 cases after 4 crashes"),
    )
    page = Tree(report(tmp_path, {"run.tap": tap})).root
    assert texts(page, ".//section[@id='formats']//td") == ["✖ 1d_buffer", "? 1d_buffer"]


def test_no_table_has_more_than_ten_runs(tmp_path):
    page = Tree(report(tmp_path, {f"{n}.tap": RUNS["delta.tap"] for n in range(27)})).root
    assert [len(row) - 1 for row in page.iterfind(".//section[@id='features']//thead/tr")] == [10, 10, 7]
    assert texts(page, ".//b[@class='number']")[-2:] == ["Z1", "AA1"]


def test_junit_has_verdicts_features_faults_and_times(tmp_path):
    suite = ElementTree.fromstring(report(tmp_path, RUNS, "--format=junit"))[0]
    assert suite.find("properties")[0].attrib == {"name": "verdict", "value": "data do not trust it"}
    assert suite.find("properties/*[@name='feature.fills']").get("value") == "avoid"
    assert [case.get("time") for case in suite.iter("testcase")] == [None, "1.500", None, "0.250"]
    assert [failure.get("type") for failure in suite.iter("failure")] == ["validation", "data"]
    assert suite.findall(".//failure")[1].text.startswith("fault 1 [data] new: 2 cases\n  fails when: fill, offset\n")
    assert [line for line in suite.find("system-out").text.splitlines() if not line.startswith(" ")] == [
        *("verdict: data do not trust it", "fault 1 [data] new: 2 cases"),
        *("fault 2 [crash] known: 1 case", "fault 3 [validation] new: 1 case"),
    ]


def test_junit_lists_the_findings_of_an_older_file():
    text = ElementTree.fromstring(board("report", FORMATS / "0.2.0/known.tap", "--format=junit").out)[0][-1].text
    words = [line.split()[0] for line in text.splitlines() if not line.startswith(" ")]
    assert words == ["verdict:", "cannot", "known", "[data]", "[crash]", "[validation]"]


@pytest.mark.parametrize(
    ("tap", "word"),
    [
        (RUNS["clean.tap"].partition("# end")[0], "…unfinished"),
        (stream(("map_read", "skip"), verdict="untested nothing was compared"), "?untested"),
        (stream(("map_read", "skip"), version=1), "?untested"),
        (stream(failed("map_read", "x"), verdict="clean a damaged line"), "≠data"),
    ],
)
def test_a_verdict_of_clean_must_be_earned(tmp_path, tap, word):
    assert texts(Tree(report(tmp_path, {"run.tap": tap})).root, VERDICTS) == [word]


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
    assert page.find(".//h1/span").get("class") == "bad" and f"Incomplete: {problem}" in texts(page, ".//p")
