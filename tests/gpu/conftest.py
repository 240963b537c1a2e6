import pytest


@pytest.fixture(autouse=True)
def _private_caches(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "pocl"))
    # Otherwise PoCL compiles each kernel a second time, for its group size.
    monkeypatch.setenv("POCL_WORK_GROUP_SPECIALIZATION", "0")
    # The drivers' compilers never free their state.
    suppressions = tmp_path / "leaks.txt"
    suppressions.write_text("leak:libpocl\nleak:libLLVM\nleak:libclang-cpp\nleak:liboclgrind\n")
    monkeypatch.setenv("LSAN_OPTIONS", f"suppressions={suppressions}:print_suppressions=0")
