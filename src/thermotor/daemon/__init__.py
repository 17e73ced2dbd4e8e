"""Threads, wiring, signals and systemd."""
