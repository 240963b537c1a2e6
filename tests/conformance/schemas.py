"""The operators that ONNX's wheel defines. `python -m conformance.schemas` records them as reviewed."""

import hashlib
from collections import defaultdict
from pathlib import Path

from onnx import defs

REVIEWED = Path(__file__).with_name("schemas.txt")
DOMAINS = ("", "ai.onnx.preview")


def versions_by_operator() -> dict[str, list[defs.OpSchema]]:
    """Oldest first."""
    versions = defaultdict(list)
    for schema in sorted(defs.get_all_schemas_with_history(), key=lambda s: (s.name, s.since_version)):
        if schema.domain in DOMAINS:
            versions[schema.name].append(schema)
    return dict(versions)


def wording(schema: defs.OpSchema) -> str:
    """All that the schema says."""
    attributes = [
        (name, str(attribute.type), attribute.description, attribute.default_value.SerializeToString())
        for name, attribute in sorted(schema.attributes.items())
    ]
    operands = [(operand.name, operand.description) for operand in (*schema.inputs, *schema.outputs)]
    types = [sorted(constraint.allowed_type_strs) for constraint in schema.type_constraints]
    return repr((schema.doc, attributes, operands, types))


def summary() -> list[str]:
    """A line for each operator, with a digest of each version: ONNX also corrects old versions in place."""
    return [
        " ".join(
            [
                name,
                *(
                    f"{s.since_version}:{hashlib.sha256(wording(s).encode()).hexdigest()[:4]}"
                    for s in versions
                ),
            ]
        )
        for name, versions in versions_by_operator().items()
    ]


if __name__ == "__main__":
    REVIEWED.write_text("".join(f"{line}\n" for line in summary()))
