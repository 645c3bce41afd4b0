"""USM on played devices. tests/faults_usm.py has its faults."""

from support.program import run_faulty


def test_migration_to_the_device_waits_for_the_version_that_allows_it():
    assert run_faulty("usm_1_2", "usm_migrate/to_device.*").statuses == ["pass"]
    assert run_faulty("", "usm_migrate/to_device.*").statuses == ["skip"]


def test_slow_board_passes():
    assert run_faulty("slow_board", "usm_order/host.*", "usm_free/host.*").statuses == ["pass", "pass"]


def test_slow_board_does_not_hide_a_fault():
    assert run_faulty("slow_board,usm_free:at_once", "usm_free/host.source").statuses == ["fail"]
    assert run_faulty("slow_board,usm_fill:waits_dropped", "usm_order/host.fill").statuses == ["fail"]
