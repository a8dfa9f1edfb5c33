"""The last step of an episode, after which nothing of forkmux's may be left."""

from soak.steps.common import leavers


def remove_everything(episode):
    rows = episode.before.rows
    forks = {key for key, row in rows.items() if not row.is_root}
    tops = [rows[key] for key in forks if rows[key].stored.parent not in forks]
    for row in sorted(tops, key=lambda row: row.name):
        episode.forkmux("rm", row.id, "--yes", "--purge")
    while episode.app.operations.done():
        episode.forkmux("undo", "--skip", "--yes")
    assert leavers(episode) == forks
    for account in (episode.world, episode.host):
        account.tmux("kill-server", check=False)
    episode.lose_panes()
    while episode.bystanders:
        episode.bystanders.pop().process.kill()
    episode.touch()
