import signal

import pytest

pytest.register_assert_rewrite("support")

# A background job, or nohup, has these ignored. The shells that play boards would inherit that, and not obey Ctrl-C.
for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return
    kinds = ("passed", "failed", "error", "skipped")
    passed, failed, errors, skipped = (len(reporter.stats.get(kind, [])) for kind in kinds)
    print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
