import json

import pytest

from forkmux.agents.catalog import Catalog


@pytest.fixture
def read(tmp_path):
    def read(agent, *records):
        path = tmp_path / "transcript.jsonl"
        path.write_text("".join(json.dumps(r, separators=(",", ":")) + "\n" for r in records))
        return Catalog({}).get(agent, {"HOME": str(tmp_path)}).history.read_file(path)

    return read
