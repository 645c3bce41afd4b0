"""What the generators cover, and what the test of leaks lets pass."""

import re
from pathlib import Path

import pytest
from support.program import ROOT, run_faulty


def coverage(done):
    return tuple(map(int, re.match(r"(\d+) of (\d+) legal pairs", done.lines("coverage")[0]).groups()))


def test_uncovered_lists_what_the_count_lacks():
    done = run_faulty("", "--uncovered", "model_pairs_buffers/fill.*")
    met, legal = coverage(done)
    missing = done.lines("uncovered")
    assert 0 < met < legal and len(set(missing)) == legal - met
    assert "fill+image" in missing and "fill+sub-buffer" not in missing


def test_pairs_that_the_device_lacks_are_not_legal():
    done = run_faulty("no_images", "--uncovered", "sub_write/plain.inner")
    assert done.lines("uncovered") and [pair for pair in done.lines("uncovered") if "image" in pair] == []


@pytest.mark.exhaustive
@pytest.mark.parametrize("seed", [1, 2])
def test_draws_alone_meet_nearly_every_pair_and_are_all_listed(seed):
    done = run_faulty("", "--seed", seed, "model_pairs_*")
    met, legal = coverage(done)
    assert done.code == 0 and met >= 0.99 * legal
    listed = set(run_faulty("", "--list", "model_pairs_*/*").out.split())
    ran = {
        f"{name}/{case}" for name, result in done.results.items() for case in " ".join(result.lines("passed")).split()
    }
    assert len(ran) > 1000 and ran <= listed


def test_each_call_of_the_api_is_drawn_or_named_in_the_manual():
    header = Path("/usr/include/CL/cl.h").read_text()
    names = set(re.findall(r"^(cl(?:Enqueue|Release|Retain)\w+)\(", header, re.MULTILINE))
    names |= set(re.findall(r"#define (CL_(?:MEM|MAP|MIGRATE|QUEUE)_\w+) +\(1 <<", header))
    names |= set(re.findall(r"X\((cl(?:Enqueue|Command)\w+)", (ROOT / "src/cl/call_list.hpp").read_text()))
    sources = [*ROOT.glob("src/suites/model/pair*"), ROOT / "docs/coverage.md"]
    known = set(re.findall(r"\w+", "".join(path.read_text() for path in sources)))
    assert len(names) > 60 and sorted(names - known) == []


@pytest.mark.parametrize("cache", ["caches_3000", "caches_ever_less"])
def test_cache_that_levels_off_is_no_leak(cache):
    done = run_faulty(f"fill:{cache}", "life_growth_buffers/fill")
    assert done.statuses == ["pass"], done.failures()


def test_larger_cache_is_told_from_a_leak_with_full():
    case = "life_growth_buffers/fill"
    assert run_faulty("fill:caches_20000", case).statuses == ["fail"]
    assert run_faulty("fill:caches_20000", "--full", case).statuses == ["pass"]
    assert run_faulty("fill:leaks_heap", "--full", case).statuses == ["fail"]


@pytest.mark.exhaustive
def test_leak_names_its_call_and_later_sequences_avoid_it():
    done = run_faulty("migrate:leaks_heap", "migrate_one_device", "life_growth_*", "model_growth", "--max-memory", "1M")
    [fault] = done.lines("fault")
    assert "fails when: clEnqueueMigrateMemObjects, repeated;" in fault
    assert done.named("fail") == ["life_growth_buffers"] and done.results["model_growth"].lines("steered")


def test_arguments_can_be_left_alone():
    case = "order_user_event_svm/svm_fill"
    switches = "simulated_time,svm_fill:pattern_borrowed"
    assert run_faulty(switches, case).statuses == ["fail"]
    assert run_faulty(switches, "--without", "reused-arguments", case).statuses == ["pass"]
