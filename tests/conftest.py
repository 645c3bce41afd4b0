import pytest

pytest.register_assert_rewrite("support")


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return
    kinds = ("passed", "failed", "error", "skipped")
    passed, failed, errors, skipped = (len(reporter.stats.get(kind, [])) for kind in kinds)
    print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
