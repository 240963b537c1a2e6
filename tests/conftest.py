"""Fixtures for every Python test. ONNXPLAN_BUILD and ONNXPLAN_ARM_BUILD name other build folders."""

import platform

import pytest

from harness.commands import ARM_BUILD, ARM_CPUS, Commands


@pytest.fixture
def commands(tmp_path):
    """onnxc and onnxrun of the host."""
    return Commands(tmp_path)


@pytest.fixture(params=ARM_CPUS)
def arm_commands(request, commands):
    """The host's onnxc with the AArch64 onnxrun, once for each emulated CPU.

    To choose one: @pytest.mark.parametrize("arm_commands", ["cortex-a76"], indirect=True)
    """
    assert (ARM_BUILD / "tools/onnxrun").exists(), f"{ARM_BUILD} has no onnxrun; tests/run builds it"
    return commands.on_arm(request.param)


@pytest.fixture
def private_gpu_caches(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "pocl"))
    monkeypatch.setenv("MESA_SHADER_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "mesa"))
    # Otherwise PoCL compiles each kernel a second time, for its group size.
    monkeypatch.setenv("POCL_WORK_GROUP_SPECIALIZATION", "0")
    # The drivers' compilers never free their state.
    suppressions = tmp_path / "leaks.txt"
    libraries = ("libpocl", "libLLVM", "libclang-cpp", "liboclgrind", "_dri.so", "libEGL")
    suppressions.write_text("".join(f"leak:{library}\n" for library in libraries))
    # GCC 12's leak checker misjudges where a loaded driver's thread-local blocks lie, and can crash there.
    options = f"suppressions={suppressions}:print_suppressions=0:intercept_tls_get_addr=0"
    monkeypatch.setenv("LSAN_OPTIONS", options)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "arm_commands" in item.fixturenames:
            item.add_marker(pytest.mark.emulated)
            if platform.machine() == "aarch64":
                item.add_marker(pytest.mark.skip(reason="this host runs the NEON kernels natively"))
