"""`host`: the other machines that forks can go to."""
