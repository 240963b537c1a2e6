import pytest

from gpu.drivers import CL
from harness.commands import HALF_ARITHMETIC


@pytest.fixture(params=["cpu", "cl"])
def in_half(request):
    """The flags that make onnxrun compute in f16 on this machine."""
    if request.param == "cpu":
        return HALF_ARITHMETIC
    request.getfixturevalue("private_gpu_caches")
    return CL
