"""What a STEP file says about other files. None of them is ever opened."""

import re
from contextlib import suppress

from geometries.files.step_records import STRING, Records

KINDS = ("DOCUMENT_FILE", "APPLIED_EXTERNAL_IDENTIFICATION_ASSIGNMENT", "EXTERNAL_SOURCE")
_REFERENCE = re.compile(rf"\b(?:{'|'.join(KINDS)})\b[^';]*(?:{STRING}[^';]*)*;".encode())


def without_references(step: bytes) -> bytes:
    """Return the file with the names of other files left empty, since OpenCASCADE would try to read those."""
    if not any(kind.encode() in step for kind in KINDS):
        return step
    return _REFERENCE.sub(lambda record: re.sub(STRING.encode(), b"''", record[0]), step)


def lacks_parts(step: bytes) -> bool:
    """Return whether some of a STEP file's shapes are in other files. An attached data sheet does not count."""
    if not any(kind.encode() in step for kind in KINDS[:2]):
        return False
    records = Records(step)
    names = [name for record in records.of_kind(*KINDS) for name in record.strings]
    if any(re.search(r"\.(stp|step|p21)\w?$", name, re.IGNORECASE) for name in names):
        return True
    with suppress(LookupError, ValueError):  # OpenCASCADE reports a damaged file
        uses = [record.links for record in records.of_kind("NEXT_ASSEMBLY_USAGE_OCCURRENCE")]
        drawn = {
            definition
            for definition, shapes in records.products()
            for shape in shapes
            if any(records[item].kind != "AXIS2_PLACEMENT_3D" for item in records[shape].links[:-1])
        }
        return bool({use[1] for use in uses} - {use[0] for use in uses} - drawn)
    return False
