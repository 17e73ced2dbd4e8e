import os
import subprocess
import sys

import pytest
from numba.extending import is_jitted

from tests.vision import odd_sizes
from thermotor import palette
from thermotor.model import forest
from thermotor.vision import descriptor, features, hessian, portrait, words


@pytest.mark.parametrize("module", [descriptor, features, forest, hessian, palette, portrait, words])
def test_kernels_release_the_gil(module):
    kernels = [value for value in vars(module).values() if is_jitted(value)]
    assert {kernel.targetoptions.get("nogil") for kernel in kernels} == {True}


def test_kernels_stay_in_bounds_on_odd_sizes(tmp_path):
    # The usual cache holds code without checks. Not optimising shortens the compilation.
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_OPT": "0"}
    command = [sys.executable, "-P", odd_sizes.__file__]
    result = subprocess.run(command, env=os.environ | checked, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    assert int(result.stdout) > 200
