"""Facts: people's actions and visits with all their dimensions, packed by column and by day."""
