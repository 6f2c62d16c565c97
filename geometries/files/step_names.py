"""Rewriting a STEP file so that OpenCASCADE and Gmsh pass on the name of every body intact.

Gmsh names only a shape that is a product of its own. It joins the names along the assembly with "/", and adds layers
and materials after " & ". So in the copy each body is a product, and those characters are quoted as in a URL.
"""

import re
from functools import partial
from urllib.parse import unquote

from geometries.files.step_records import STRING, Record, Records
from geometries.text import decoded_names

SOLIDS = ("MANIFOLD_SOLID_BREP", "BREP_WITH_VOIDS", "FACETED_BREP")
SHEETS = "SHELL_BASED_SURFACE_MODEL"
USE = "NEXT_ASSEMBLY_USAGE_OCCURRENCE"
# These prefixes mark the name of a product's only body, and the name of one body among several.
ONLY_BODY, ONE_BODY = "%only:", "%one:"
# Exporters write these placeholders where nothing has a name. Gmsh gives an unnamed instance its number.
NO_NAME = re.compile(r"(Open CASCADE STEP translator.*|SOLID|COMPOUND|SHELL|FACE|EDGE|NONE|Shapes|=>.*|\d*)")

# Gmsh's separators, non-ASCII letters, and STEP's escapes for both. OpenCASCADE drops a name without any ASCII.
_SIGN = re.compile(r"([%/&]|[^\x00-\x7f])|\\\\|\\S\\.|\\X\\([0-9A-F]{2})|\\X2\\((?:[0-9A-F]{4})+)\\X0\\")


def named_copy(step: bytes) -> bytes:
    """Return a copy in which each body is a named product. Missing records raise LookupError or ValueError."""
    records = Records(step)
    _quote_names(records.of_kind("PRODUCT", USE, SHEETS, *SOLIDS))
    for definition, shapes in list(records.products()):
        kinds = (SHEETS, *SOLIDS)
        bodies = [(shape, item) for shape in shapes for item in records[shape].links if records[item].kind in kinds]
        for shape, body in bodies:
            name = (ONLY_BODY if len(bodies) == 1 else ONE_BODY) + "".join(records[body].strings[:1])
            kind, context = records[shape].kind or "SHAPE_REPRESENTATION", records[shape].links[-1]
            for piece in _pieces(records, body):
                origin = _origin(records)
                own = records.add(kind, f"'',({origin},{piece}),#{context}")
                _add_product(records, name, own, origin, definition, shapes[0])
            records[shape].arguments = re.sub(rf"#{body}\b", _origin(records), records[shape].arguments)
    return records.text().encode()


def label_and_path(path: str) -> tuple[str, str]:
    """Return a shape's own name and its full name, given the name that Gmsh reads from the copy. Both may be empty."""
    steps = [step.strip() for step in path.partition(" &")[0].split("/")]
    if steps[-1].startswith((ONLY_BODY, ONE_BODY)):
        *steps, _, body = steps
        name = body.partition(":")[2].strip()
        # A product's only body has the product's name, if there is one.
        if not NO_NAME.fullmatch(name) and (body.startswith(ONE_BODY) or NO_NAME.fullmatch("".join(steps[-1:]))):
            steps.append(name)
    names = [step for step in steps if not NO_NAME.fullmatch(step)]
    return (unquote(names[-1]), unquote("/".join(steps))) if names else ("", "")


def _quote_names(named: list[Record]) -> None:
    """Decode the records' names in place, and quote the characters that Gmsh uses as separators."""
    raw = list(dict.fromkeys(string for record in named for string in record.strings))
    texts = dict(zip(raw, decoded_names([string.encode("latin-1") for string in raw]), strict=True))

    def quoted(string: re.Match[str], is_use: bool) -> str:
        text = _SIGN.sub(_quoted_sign, texts[string[0][1:-1]])
        # A part number is a real name, so its first digit is quoted to tell it from the number of an instance.
        return f"'%3{text.strip()}'" if re.fullmatch(r"\s*[0-9]+\s*", text) and not is_use else f"'{text}'"

    for record in named:
        record.arguments = re.sub(STRING, partial(quoted, is_use=record.kind == USE), record.arguments)


def _quoted_sign(found: re.Match[str]) -> str:
    """Return a character quoted as in a URL. Escapes that cannot hide a separator are left to OpenCASCADE."""
    if not found.lastindex:
        return found[0]
    text = found[1] or bytes.fromhex(found[3] or f"00{found[2]}").decode("utf-16-be", "replace")
    return "".join(f"%{byte:02X}" for byte in text.encode())


def _pieces(records: Records, body: int) -> list[str]:
    """Return the reference to a solid, or one to each face of a sheet, since each such face is a part."""
    if records[body].kind != SHEETS:
        return [f"#{body}"]
    shells = [records.add("OPEN_SHELL", f"'',(#{face})") for own in records[body].links for face in records[own].links]
    return [records.add(SHEETS, f"'',({shell})") for shell in shells]


def _origin(records: Records) -> str:
    point = records.add("CARTESIAN_POINT", "'',(0.,0.,0.)")
    z, x = records.add("DIRECTION", "'',(0.,0.,1.)"), records.add("DIRECTION", "'',(1.,0.,0.)")
    return records.add("AXIS2_PLACEMENT_3D", f"'',{point},{z},{x}")


def _add_product(records: Records, name: str, shape: str, origin: str, parent: int, parent_shape: int) -> None:
    """Make a shape a product of that name, and place it unmoved in the parent."""
    add, (version, stage) = records.add, records[parent].links[:2]
    context = records[records[version].links[0]].links[0]
    product = add("PRODUCT", f"'{name}','{name}','',(#{context})")
    formation = add("PRODUCT_DEFINITION_FORMATION", f"'','',{product}")
    definition = add("PRODUCT_DEFINITION", f"'','',{formation},#{stage}")
    holder = add("PRODUCT_DEFINITION_SHAPE", f"'','',{definition}")
    add("SHAPE_DEFINITION_REPRESENTATION", f"{holder},{shape}")
    use = add(USE, f"'0','0','',#{parent},{definition},$")
    move = add("ITEM_DEFINED_TRANSFORMATION", f"'','',{origin},{_origin(records)}")
    link = add(
        "",
        f"REPRESENTATION_RELATIONSHIP('','',{shape},#{parent_shape}) "
        f"REPRESENTATION_RELATIONSHIP_WITH_TRANSFORMATION({move}) SHAPE_REPRESENTATION_RELATIONSHIP()",
    )
    placed = add("PRODUCT_DEFINITION_SHAPE", f"'','',{use}")
    add("CONTEXT_DEPENDENT_SHAPE_REPRESENTATION", f"{link},{placed}")
