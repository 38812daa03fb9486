"""The two networks of the sketch: one for songs and one for queries."""
