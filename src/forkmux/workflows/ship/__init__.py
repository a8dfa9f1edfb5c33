"""`land`: a fork's own work as a commit of the user's, on a branch, and as a pull request."""
