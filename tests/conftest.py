import itertools
import signal

import pytest

pytest.register_assert_rewrite("support")

# A background job, or nohup, has these ignored. Shells that simulate boards would inherit that, and ignore Ctrl-C.
for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


def pytest_addoption(parser):
    parser.addoption("--basic", action="store_true", help="leave out the tests that are marked exhaustive")


def pytest_collection_modifyitems(config, items):
    if config.getoption("basic"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("exhaustive")])
        items[:] = [item for item in items if not item.get_closest_marker("exhaustive")]
    spread_files(items)


def spread_files(items):
    """Spreads each file over the whole run, so that tests which compile run beside those which wait."""
    places = {}
    for _, group in itertools.groupby(items, key=lambda item: item.path):
        of_file = list(group)
        places.update({item: number / len(of_file) for number, item in enumerate(of_file)})
    items.sort(key=places.get)


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return
    kinds = ("passed", "failed", "error", "skipped")
    passed, failed, errors, skipped = (len(reporter.stats.get(kind, [])) for kind in kinds)
    print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
