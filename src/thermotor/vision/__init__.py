"""From a heat field to features."""
