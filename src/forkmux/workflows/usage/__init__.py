"""What conversations have cost: each by itself, and in totals."""
