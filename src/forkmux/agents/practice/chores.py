"""The tasks of the demo that the practice agent knows how to do."""

from forkmux.model import NamedTuple


class Chore(NamedTuple):
    command: str
    answer: str


_RETRY = "def retry(send, chunk):\\n"
_RESUME = "\\ndef resume(file, send, at):\\n    file.seek(at)\\n    upload(file, send)\\n"
_CHORES = {
    "retry a chunk that fails": Chore(
        f"printf '{_RETRY}    while not send(chunk):\\n        pass\\n' > retry.py",
        "retry.py sends a chunk again until it arrives.",
    ),
    "give up after three tries": Chore(
        f"printf '{_RETRY}    return any(send(chunk) for _ in range(3))\\n' > retry.py",
        "It now gives up after three tries.",
    ),
    "test the retries": Chore(
        "printf 'from retry import retry\\n\\nassert not retry(bool, 0)\\n' > test_retry.py",
        "test_retry.py covers a chunk that never arrives.",
    ),
    "run the tests": Chore("sh test.sh", "I have run the tests."),
    "make the upload resumable": Chore(
        f"printf '{_RESUME}' >> upload.py", "resume() starts from an offset."
    ),
    "write the upload guide": Chore("echo '# Uploading' > GUIDE.md", "GUIDE.md has the guide."),
    "make the chunks smaller": Chore("echo 'CHUNK_SIZE = 0' >> upload.py", "They are smaller."),
    "write a changelog": Chore("echo '# Changes' > CHANGELOG.md", "CHANGELOG.md has it."),
}
_NOVICES_CHORES = {
    "make the upload resumable": Chore("echo '# TODO: resume' >> upload.py", "I left a note."),
}
# A novice's account has no quota left for this one.
TOO_MUCH_FOR_A_NOVICE = _CHORES["test the retries"]


def asked_for(prompt: str, model: str) -> Chore | None:
    """The one that the prompt ends with, as a review's message ends with its last comment."""
    chores = _CHORES if model == "expert" else _CHORES | _NOVICES_CHORES
    return next((chore for task, chore in chores.items() if prompt.rstrip().endswith(task)), None)
