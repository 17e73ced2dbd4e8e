"""Our end of the pipe to OpenCV's SURF, which needs another Python and so runs in another process."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class PeerError(Exception):
    pass


@contextmanager
def start_peer(python: str, pictures: Sequence[np.ndarray]) -> Iterator[Callable[..., Any]]:
    """Gives `ask(method, *arguments)`, which calls a method of `peer_process.Peer`."""
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder) / "pictures.npz"
        np.savez(archive, *pictures)
        command = [python, "-I", Path(__file__).with_name("peer_process.py"), archive]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, env=os.environ | _ONE_THREAD
        ) as process:

            def ask(*request: object) -> Any:
                process.stdin.write(json.dumps(request).encode() + b"\n")
                if not (answer := process.stdout.readline()):
                    raise PeerError(f"the peer stopped. Does {python} have OpenCV 3.4.2 and scikit-learn?")
                return json.loads(answer)

            yield ask
