"""Apps that were written or compiled against an earlier release."""

from harness.commands import BUILD, ROOT, call
from kept.abi import present_abi
from kept.plans import FOLDER

APP = BUILD / "tests/kept/first-app"


def test_the_first_app_still_works(tmp_path):
    assert call(APP, FOLDER / "version-1", tmp_path / "saved.plan").stdout == "0 checks failed\n"


def test_kept_apps_call_every_function():
    lines = (ROOT / "packaging/symbols.txt").read_text().splitlines()
    called = call("nm", "--undefined-only", "--just-symbols", APP).stdout.split()
    assert {line.split()[1] for line in lines if not line.startswith("#")} - set(called) == set()


def test_functions_constants_and_fields_are_as_listed():
    assert sorted(present_abi()) == sorted((FOLDER / "abi.txt").read_text().splitlines()[1:])
