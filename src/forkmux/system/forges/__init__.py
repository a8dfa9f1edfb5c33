"""Pull requests, through the user's own `gh` or `glab`. A merge request counts as one."""
