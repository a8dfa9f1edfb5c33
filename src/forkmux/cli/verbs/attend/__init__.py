"""The verbs that show who needs the user, and reach them."""
