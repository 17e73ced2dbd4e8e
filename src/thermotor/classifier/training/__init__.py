"""Learning a model from labelled pictures."""
