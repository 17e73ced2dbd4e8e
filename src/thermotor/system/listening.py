"""Taking a TCP port."""

import socket

from thermotor.domain.errors import ThermotorError


def listen_on(address: tuple[str, int], section: str) -> socket.socket:
    """Servers take their port before their thread starts, so that a clash stops the start and is not lost."""
    try:
        return socket.create_server(address, family=socket.AF_INET6 if ":" in address[0] else socket.AF_INET)
    except OSError as error:
        fix = f"Set another address under [{section}] listen, with a port of 1024 or more."
        raise ThermotorError(f"cannot listen on {address}: {error.strerror}. {fix}") from error
