"""Judging the centre's remedies on held-out days, after the homes have adapted to each."""
