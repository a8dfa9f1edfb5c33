"""Finding who needs the user, going there, and answering."""
