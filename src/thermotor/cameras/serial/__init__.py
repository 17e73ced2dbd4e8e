"""Serial links: frames from small sensors, and control of the cores whose video travels separately."""
