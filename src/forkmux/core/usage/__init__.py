"""What each conversation has spent. Every reply counts once, for the conversation that paid."""
