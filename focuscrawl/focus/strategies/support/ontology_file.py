"""Read the SKOS or OWL file in a topic's folder."""

import logging
import re
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import TYPE_CHECKING

from focuscrawl.core.errors import FocusError
from focuscrawl.focus.strategies.support.concepts import Concept, Concepts
from focuscrawl.topics.topic import Topic
from focuscrawl.topics.userfiles import read_bytes, text_of
from focuscrawl.web.language_tags import language_code

if TYPE_CHECKING:
    from rdflib import Graph

# JSON-LD is left out because its parser fetches remote contexts.
_EXTENSIONS = ("ttl", "rdf", "owl", "xml", "nt", "skos")
_XML_START = re.compile(r"\s*<(?:\?xml|!|[\w:]+\s)")
_WORD_SEAMS = re.compile(r"(?<=[a-z])(?=[A-Z])|[_-]")


def topic_concepts(topic: Topic) -> Concepts | None:
    """None if the topic has no ontology file."""
    folder = topic.folder
    files = {entry.name.lower(): entry for entry in (folder.iterdir() if folder else ()) if entry.is_file()}
    for extension in _EXTENSIONS:
        if path := files.get(f"ontology.{extension}"):
            if concepts := _concepts_in(_parse(path)):
                return concepts
            raise FocusError(f"{path} holds no SKOS concept or OWL class with a name")
    for name, path in files.items():
        if name.startswith("ontology."):
            raise FocusError(f"{path} is not read; save it as Turtle (ontology.ttl) or RDF/XML (ontology.rdf)")
    return None


def _parse(path: Traversable) -> "Graph":
    from rdflib import Graph

    logging.getLogger("rdflib").setLevel(logging.ERROR)  # It warns at length of odd literals that are never read.
    data = read_bytes(path) if isinstance(path, Path) else path.read_bytes()
    text = text_of(data, str(path))
    try:
        if _XML_START.match(text):
            return Graph().parse(data=data, format="xml", publicID="http://ontology.invalid/")
        return Graph().parse(data=text, format="turtle", publicID="http://ontology.invalid/")
    except Exception as error:  # Its parsers raise anything from SyntaxError to IndexError.
        reason = " ".join(str(error).split())[:120]
        raise FocusError(f"{path} is not valid Turtle or RDF/XML: {reason}") from error


def _concepts_in(graph: "Graph") -> Concepts:
    from rdflib import OWL, RDF, RDFS, SKOS, Literal, URIRef

    kinds = (SKOS.Concept, OWL.Class, RDFS.Class, OWL.NamedIndividual)
    nodes = {node for kind in kinds for node in graph.subjects(RDF.type, kind)}
    for relation in (SKOS.broader, SKOS.narrower, RDFS.subClassOf):
        nodes.update(node for pair in graph.subject_objects(relation) for node in pair)
    concepts: Concepts = {}
    for node in sorted(node for node in nodes if isinstance(node, URIRef) and node != OWL.Thing):
        labels = [
            (language_code(label.language or ""), str(label))
            for relation in (SKOS.prefLabel, SKOS.altLabel, SKOS.hiddenLabel, RDFS.label)
            for label in graph.objects(node, relation)
            if isinstance(label, Literal)
        ]
        own_name = _WORD_SEAMS.sub(" ", re.split("[#/:]", node)[-1])  # OWL classes often have no other.
        broader = [parent for up in (SKOS.broader, RDFS.subClassOf, RDF.type) for parent in graph.objects(node, up)]
        related = [other for link in (SKOS.related, OWL.equivalentClass) for other in graph.objects(node, link)]
        broader += graph.subjects(SKOS.narrower, node)
        concepts[node] = Concept(labels or [("", own_name)], [], [*set(broader)], [*set(related)])
    return concepts
