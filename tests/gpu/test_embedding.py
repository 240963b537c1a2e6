"""Runs embedding_test.cc, in the environment that the drivers need."""

from gpu import graphs
from harness.commands import BUILD, call


def test_the_api(commands, tmp_path, monkeypatch):
    monkeypatch.setenv("PLAN", str(commands.compile(graphs.sine()[0])))
    monkeypatch.setenv("PRODUCT_PLAN", str(commands.compile(graphs.fused_product()[0])))
    monkeypatch.setenv("FOLDER", str(tmp_path))
    monkeypatch.setenv("OPENCL_LAYERS", str(BUILD / "tests/gpu/libspy.so"))
    finished = call(BUILD / "tests/gpu/embedding_tests", status=None)
    assert finished.returncode == 0, finished.stdout + finished.stderr
