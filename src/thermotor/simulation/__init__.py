"""Motors, plants and cameras, for training, tests and the demo."""
