"""What `gh` or `glab` prints gives a sound pull request, or an error that names the program."""

import pytest
from hypothesis import given, strategies as st

from forkmux.model import ForkmuxError
from forkmux.model.shipping import PullRequest
from forkmux.system import programs
from forkmux.system.forges.base import Source
from forkmux.system.forges.github import GitHub
from forkmux.system.forges.gitlab import GitLab
from rig import fuzzing
from rig.fuzzing import examples

URL = "https://forge.test/a/b/pull/1"
ANSWERS = {
    GitHub: {
        "url": URL,
        "headRefName": "plum",
        "isCrossRepository": False,
        "state": "MERGED",
        "isDraft": False,
        "mergeCommit": {"oid": "abc"},
        "statusCheckRollup": [
            {"name": "test", "workflowName": "ci", "conclusion": "CANCELLED"},
            {"name": "test", "workflowName": "ci", "conclusion": "SUCCESS"},
            {"state": "SUCCESS"},
        ],
    },
    GitLab: {
        "web_url": URL,
        "source_branch": "plum",
        "source_project_id": 1,
        "target_project_id": 1,
        "state": "merged",
        "draft": False,
        "sha": "def",
        "merge_commit_sha": "abc",
        "head_pipeline": {"status": "success"},
    },
}


def answering(kind, printed):
    forge = kind(None, "origin")
    forge.at_target = lambda: None
    forge.attempt = lambda *_, **__: programs.Result(0, printed, b"")
    return forge


@pytest.mark.parametrize("kind", ANSWERS)
def test_a_good_answer_is_read_up_to_its_limit(kind):
    forge = answering(kind, (printed := fuzzing.as_json(ANSWERS[kind])).ljust(10_000_000))
    assert forge.status(URL) == PullRequest("merged", "passed", "abc")
    assert forge.source(1) == Source(URL, "plum", is_foreign=False)
    with pytest.raises(ForkmuxError, match="larger than 10 MB"):
        answering(kind, printed.ljust(10_000_001)).status(URL)


def read_or_refused(kind, read):
    try:
        return read()
    except ForkmuxError as error:
        if not error.cause.startswith(f"The answer of {kind.program} cannot be read"):
            raise
    return None


@pytest.mark.parametrize("kind", ANSWERS)
@examples(80)
@given(st.data())
def test_an_odd_answer(kind, data):
    printed = fuzzing.as_json(
        fuzzing.changed(ANSWERS[kind], data.draw(fuzzing.changes(ANSWERS[kind])))
    )
    forge = answering(kind, data.draw(st.just(printed) | fuzzing.spliced(printed)))
    if status := read_or_refused(kind, lambda: forge.status(URL)):
        assert status.state in ("open", "draft", "merged", "closed", "unknown")
        assert status.checks in ("passed", "failed", "pending", None)
        assert b"\0" not in (status.merged_as or "").encode()
    if source := read_or_refused(kind, lambda: forge.source(1)):
        assert source.branch
        assert b"\0" not in (source.url + source.branch).encode()
        assert type(source.is_foreign) is bool
