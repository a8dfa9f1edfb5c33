"""`forkmux setup`: what goes into the user's files, and putting it in and taking it out."""
