"""Pieces of metadata, in each version of CTF."""

import json

from harness import contrail

OLD = """/* CTF 1.8 */
typealias integer { size = 8; } := u8;
trace { major = 1; minor = 8; byte_order = le; };
"""
NEW = OLD.replace("1.8", "1.9").replace("minor = 8", "minor = 9")
CTF2 = '\x1e{"type": "preamble", "version": 2}\n\x1e{"type": "data-stream-class"}\n'
BYTE = {"type": "fixed-length-unsigned-integer", "length": 8, "byte-order": "big-endian"}


def show(directory, metadata, data=b"", status=0):
    metadata = metadata.encode() if isinstance(metadata, str) else metadata
    (directory / "metadata").write_bytes(metadata)
    (directory / "stream").write_bytes(data)
    result = contrail("print", directory, status=status, timeout=20)
    return result.stderr if status else result.stdout


def event(fields):
    return f"event {{ name = e; fields := struct {{ {fields} }}; }};"


def structure(**members):
    classes = [{"name": name, "field-class": kind} for name, kind in members.items()]
    return {"type": "structure", "member-classes": classes}


def fragment(kind, **properties):
    properties = {key.replace("_", "-"): value for key, value in properties.items()}
    return "\x1e" + json.dumps({"type": kind, **properties}) + "\n"


def event2(payload):
    return fragment("event-record-class", name="e", payload_field_class=payload)
