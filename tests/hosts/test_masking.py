"""A transcript on its way to a host, in the forms that agents keep."""

import json
from types import SimpleNamespace

import pytest

from forkmux.workflows.fork.remote import transcript

KEY = "x7Kq9a8Zr5Lm2"


@pytest.fixture
def exported(app, monkeypatch):
    """What an agent's export of these files becomes, or None."""
    monkeypatch.setenv("OWN_TOKEN", "only-the-variable-tells")

    def export(contents):
        def write(handle, folder):
            for name, content in contents.items():
                (folder / name).write_bytes(content)

        agent = SimpleNamespace(can=bool, environ={}, archive=SimpleNamespace(export=write))
        parent = SimpleNamespace(agent=agent, is_open=True, handle=lambda: None)
        if (sent := transcript.exported(app, parent)) is None:
            return None
        return {name: b"".join(map(sent.contents.get, ids)) for name, ids in sent.files.items()}

    return export


def lines(*records):
    return b"".join(
        json.dumps(record, separators=(",", ":")).encode() + b"\n" for record in records
    )


def test_one_with_no_secret_goes_byte_for_byte(exported):
    thought = {"type": "thinking", "thinking": "some words", "signature": f"API_KEY={KEY}"}
    files = {"a.jsonl": lines({"content": [thought]}) + b'{"cut": "sho', "image.png": b"\x89\0\xff"}
    assert exported(files) == files


def test_a_secret_is_masked_wherever_it_is_repeated_and_each_record_keeps_its_length(exported):
    records = {"out": f"one\nAPI_KEY={KEY}"}, {"said": f"so é {KEY}"}, {"out": "PASSWORD=1234"}
    files = {"a.jsonl": lines(*records), "out.txt": b"\xff only-the-variable-tells"}
    sent = exported(files)
    assert [json.loads(line) for line in sent["a.jsonl"].splitlines()] == [
        {"out": "one\nAPI_KEY=[masked]"},
        {"said": "so é [masked]"},
        {"out": "PASSWORD=*"},
    ]
    assert [*map(len, sent["a.jsonl"].splitlines())] == [*map(len, files["a.jsonl"].splitlines())]
    assert sent["out.txt"] == b"\xff [masked]"


def test_the_turns_go_in_its_place_if_it_cannot_be_masked(exported):
    signed = {"functionCall": {"args": f"API_KEY={KEY}"}, "thoughtSignature": "abc"}
    assert exported({"a.jsonl": lines({"parts": [signed]})}) is None
    assert exported({"a.jsonl.zst": b"packed"}) is None


def test_a_long_output_with_no_space_is_masked_and_an_image_is_not(exported):
    output = json.dumps({"ids": [*range(9000)], "api_key": KEY}, separators=(",", ":"))
    image = "data:image/png;base64," + "A" * 20_000 + "/AKIA" + "B" * 16 + "/"
    sent = json.loads(exported({"a.jsonl": lines({"out": output, "url": image})})["a.jsonl"])
    assert KEY not in sent["out"]
    assert sent["url"] == image
