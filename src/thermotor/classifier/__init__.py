"""From features to a diagnosis; the model file; training."""
