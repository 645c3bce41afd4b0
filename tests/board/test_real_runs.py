"""baseline, compare and report on what the program really prints, and the program on what baseline writes."""

from support.program import environment, run

from .streams import entries, on_runs


def test_an_upgrade_of_pocl(tmp_path):
    tests = ("--keep-going", "sub_copy_between_siblings", "image_copy_within", "map_flag_errors", "flags_queries")
    known, expect = tmp_path / "known", ("--expect", tmp_path / "known")
    old = run(*tests).out
    known.write_text(on_runs(tmp_path, "baseline", old).out)
    assert run(*tests, *expect).statuses == ["pass", "known", "known", "known"]

    new = run(*tests, *expect, env=environment("pocl7"))
    compared = on_runs(tmp_path, "compare", old, new.out)
    assert (new.code, compared.code) == (1, 0)
    assert "sub_copy_between_siblings/rect" in compared.out and compared.out.endswith(" 2 fixed\n")
    on_runs(tmp_path, "baseline", new.out, options=["--update", known])
    assert {entry.split("/")[0] for entry in entries(known.read_text())} == {"map_flag_errors"}
    assert run(*tests, *expect, env=environment("pocl7")).code == 0
