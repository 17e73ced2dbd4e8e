"""From observations to events. Nothing here has a clock, a thread or a socket."""
