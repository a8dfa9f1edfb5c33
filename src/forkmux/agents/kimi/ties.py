"""What `kimi fork` leaves a fork of its parent's. It clears the goal, and nothing else."""

from forkmux.agents.kimi.home import Session
from forkmux.agents.kit import records
from forkmux.model import prompts
from forkmux.system import files

_JOB = b'{"type":"cron.'
_FORKED = b'{"type":"forked"'
# It tells the fork that its parent's background tasks were lost, and to run them again.
_TASKS_LOST = b'"variant":"task_resume_termination"'
_APPROVAL = b'{"type":"permission.record_approval_result"'

_FILES = "You have your own copy of each file in {parents}, in {own}. Use only the copies."


def cut(parent: Session, fork: Session, *, with_approvals: bool) -> list[str]:
    """Take them out of a fork that has not run yet, and return what its model must be told."""
    dropped = (_JOB,) if with_approvals else (_JOB, _APPROVAL)
    lines = enumerate(records.lines(fork.wire))
    forked = max((number for number, line in lines if line.startswith(_FORKED)), default=0)
    had_jobs = names_files = False
    folder = f"{parent.id}/".encode()
    with files.replacing(fork.wire) as file:
        for number, line in enumerate(records.lines(fork.wire)):
            is_news_of_loss = number > forked and _TASKS_LOST in line
            had_jobs |= is_news_of_loss or line.startswith(_JOB)
            names_files |= folder in line
            if not (is_news_of_loss or line.startswith(dropped)):
                file.write(line)
    notes = [prompts.JOBS_STAY] if had_jobs else []
    if names_files:
        notes.append(_FILES.format(parents=parent.folder, own=fork.folder))
    return notes
