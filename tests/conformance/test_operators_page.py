from harness.commands import BUILD, ROOT, call


def test_the_page_matches_the_operator_table():
    current = call(BUILD / "tools/operators-page").stdout
    assert (ROOT / "docs/operators.md").read_text() == current, (
        "build/tools/operators-page > docs/operators.md"
    )
