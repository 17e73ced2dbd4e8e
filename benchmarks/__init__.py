"""Measurements on the public motor images. `make bench` runs them."""
