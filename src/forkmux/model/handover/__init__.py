"""A conversation in the forms that another agent can take up."""
