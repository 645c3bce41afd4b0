"""remote/board.py, through which other commands run programs on a board."""

import argparse

import pytest
from board_tool.remote.board import add_board_options, chosen_board
from support.serial_line import console
from support.servers import board_server


@pytest.fixture(params=["openssh", "serial", pytest.param("adbd", marks=pytest.mark.exhaustive)])
def words_and_tmp(request, tmp_path, monkeypatch):
    if request.param == "serial":
        with console(tmp_path) as port:
            yield ["--serial", port], tmp_path / "tmp"
    else:
        with board_server(request.param, tmp_path, monkeypatch) as server:
            yield server.other_words, server.tmp


def test_runs_share_a_folder_that_is_removed_at_the_end(words_and_tmp):
    words, tmp = words_and_tmp
    parser = argparse.ArgumentParser()
    add_board_options(parser)
    with chosen_board(parser.parse_args([*words, "--env", "WHO=env"])) as board:
        first = b'#!/bin/sh\ncat input >made; echo "$1"; printf $WHO; echo bad >&2; exit 7\n'
        done = board.run({"first": first, "input": b"\0a"}, ["a b"], fetch=["made", "absent"])
        assert (done.status, done.stdout, done.stderr, done.fetched) == (7, "a b\nenv", "bad\n", {"made": b"\0a"})
        assert board.run({"second": b"#!/bin/sh\nls\n"}, []).stdout.split().count("made") == 1
    assert list(tmp.iterdir()) == []
