import pytest


@pytest.fixture(autouse=True)
def _private_caches(private_gpu_caches):
    """Every test here has them."""
