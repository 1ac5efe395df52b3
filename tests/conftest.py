"""The fixtures that every Python test can name, and the option --full."""

import pytest

pytest.register_assert_rewrite("harness")

import harness


@pytest.fixture(params=[*harness.STACKS, pytest.param(harness.SID, marks=pytest.mark.full)], ids=str)
def stack(request: pytest.FixtureRequest) -> harness.Stack:
    """Repeats a test on each ROCm stack, and with --full on the optional one."""
    chosen: harness.Stack = request.param
    return chosen


@pytest.fixture(params=list(harness.TARGETS))
def profile(request: pytest.FixtureRequest) -> str:
    """Repeats a test on a GPU of each generation."""
    return str(request.param)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--full", action="store_true", help="also run the tests that CI leaves out")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "full: runs only with --full")
    if not config.option.full:
        config.option.markexpr = "not full"


def pytest_sessionfinish(session: pytest.Session, exitstatus: int) -> None:
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if exitstatus == 0 and "skipped" in reporter.stats and "passed" not in reporter.stats:
        session.exitstatus = 77
