"""Any shell script in an agent's place can be read, and no damage hides a limit that it sets."""

import shutil

import pytest
from hypothesis import given

from forkmux.agents.registry import specs
from forkmux.agents.wrapping import wrapper_scripts
from rig import fuzzing
from rig.fuzzing import examples

SCRIPT = b""". ~/keys
here=$(cd "$(dirname "$0")" && pwd)
case "$1" in -p) set -- --verbose "$@" ;; esac
export MODEL="opus $(date)" FLAGS='a b'  # mine
exec env -u DEBUG ~/claude $FLAGS "$@" 2>>~/log
"""
PIECES = [*fuzzing.BYTES, *b"' ` $( ${ ) ; && = ~ . source export -C".split(), b"/" * 5000]


@pytest.fixture
def read(tmp_path):
    shutil.copy(shutil.which("true"), tmp_path / "claude")
    (tmp_path / "keys").write_text("export ANTHROPIC_API_KEY=dummy")
    environ = {"HOME": str(tmp_path), "PATH": str(tmp_path / "bin")}

    def read(body):
        (path := tmp_path / "wrapper").write_bytes(b"#!/bin/bash\n" + body)
        return wrapper_scripts.read(str(path), specs()["claude"], environ)

    return read


def test_the_sample_is_plain(read):
    assert read(SCRIPT).plain


@examples(100)
@given(fuzzing.spliced(SCRIPT, PIECES))
def test_an_odd_script(read, body):
    assert not read(b"ulimit -n 64\n" + body).plain


@pytest.mark.parametrize("end", [b"\0payload\n", b"#" * 1_000_000], ids=["binary", "long"])
def test_a_script_that_cannot_be_read_whole_is_not_plain(read, end):
    assert not read(SCRIPT + end).plain


def test_the_end_of_a_long_file_that_it_sources_counts(read, tmp_path):
    (tmp_path / "keys").write_text("# a comment\n" * 5000 + "ulimit -n 64\n")
    assert not read(SCRIPT).plain


def test_a_variable_that_grows_without_end_is_a_computed_one(read):
    script = read(b"export A=ab\n" + b"A=$A$A\n" * 24 + SCRIPT)
    assert (script.plain, script.variables["A"]) == (True, None)
