"""Reads hive-site.xml with the place of each property, which a finding and --fix need."""

from typing import NamedTuple
from xml.parsers import expat

from hive3migrate.common.errors import UserError
from hive3migrate.workload.excerpt import Excerpt, Piece
from hive3migrate.workload.sources import SourceFile


class Property(NamedTuple):
    name: str
    value: str
    shown: Excerpt
    """`name=value`, where the name is the file's own text."""
    start: int


def read_properties(file: SourceFile) -> list[Property]:
    # One byte for each character, so that expat's offsets are the text's. No setting that matters is outside ASCII.
    content = file.text.replace("\ufeff", " ").encode("ascii", errors="replace")
    skipped = len(content) - len(content.lstrip())
    parser = expat.ParserCreate("ascii")
    elements: list[str] = []
    texts: dict[str, list[str]] = {}
    offsets: dict[str, int] = {}
    properties = []

    def start(tag: str, _: object) -> None:
        if not elements and tag != "configuration":
            raise UserError(f"{file.path} is not a hive-site.xml: it starts with <{tag}>, and not <configuration>.")
        elements.append(tag)
        offsets[tag] = skipped + parser.CurrentByteIndex
        if tag == "property":
            texts.clear()

    def end(tag: str) -> None:
        elements.pop()
        name, value = ("".join(texts.get(part, ())).strip() for part in ("name", "value"))
        if tag == "property" and name:
            found = file.text.find(name, offsets["name"], skipped + parser.CurrentByteIndex)
            origin = max(found, offsets["name"])
            shown = Excerpt([Piece(name, origin, verbatim=found >= 0), Piece(f"={value}", origin, verbatim=False)])
            properties.append(Property(name, value, shown, offsets[tag]))

    def refuse_entity(*_: object) -> None:
        raise UserError(f"{file.path} declares an XML entity, which is not read. Write its text in place.")

    parser.StartElementHandler, parser.EndElementHandler, parser.EntityDeclHandler = start, end, refuse_entity
    parser.CharacterDataHandler = lambda text: texts.setdefault(elements[-1], []).append(text)
    try:
        parser.Parse(content[skipped:], True)
    except expat.ExpatError as error:
        raise UserError(f"{file.path} is not well-formed XML ({error}). Correct it, or leave it out.") from error
    return properties
