"""Reads the expected results of the public cases, which come in three other tools' formats.

Each reader returns, for each event, its time or None, and the plain values of its contexts and
payload in order.
"""

import re


def read_yactfr(text, encoding):
    events = []
    scope = 0
    lines = iter(line.split(None, 1)[1] for line in text.split("\n") if line.strip())
    for line in lines:
        kind, _, rest = line.removesuffix(" {").partition(":")
        if kind == "ER":
            events.append((None, []))
            scope = 0
        elif kind == "SC":
            scope = int(rest)
        elif not events or scope < 3:
            continue
        elif kind in ("FLUI", "FLSI", "FLBA", "VLUI", "VLSI", "FLBM"):
            events[-1][1].append(int(re.search(r"(?:^|:)(-?\d+)(?::[^:]*)?$", rest)[1]))
        elif kind == "FLB":
            events[-1][1].append(rest.endswith("true"))
        elif kind == "FLFPN":
            events[-1][1].append(float(rest.split(":")[-1]))
        elif kind in ("OB", "OU", "OS") and "disabled" in rest:
            events[-1][1].append(None)
        elif kind in ("NTS", "SLS", "DLS", "SLB", "DLB"):
            raw = "".join(part.split(":", 2)[2] for part in iter(lines.__next__, "}"))
            data = re.sub(rb"\$(..)", lambda code: bytes.fromhex(code[1].decode()), raw.encode())
            events[-1][1].append(raw if kind[-1] == "B" else data.decode(encoding).split("\0")[0])
    return events


ACTF_VALUE = re.compile(r"""
    (?: :[ ] | \[ | ,[ ] )
    (?: "(?P<text>[^"]*)"
      | (?P<word>nil | -?[0-9a-fx.]*) (?: :[ ] (?: nil | "[^"]*" (?:,"[^"]*")* ) )?
    ) (?= ,[ ] | \] | [ ]\} )""", re.VERBOSE)


def read_actf(text):
    def value(match):
        word = match["word"]
        if word is None or word == "nil":
            return match["text"]
        return Word(word)

    events = []
    for line in text.splitlines():
        scopes = re.search(r"event-(common-context|specific-context|payload): .*", line)
        matches = ACTF_VALUE.finditer(scopes[0] if scopes else "")
        events.append((None, [value(match) for match in matches if match[0] != "["]))
    return events


class Word(str):
    """A value with no quotes, whose type the format does not give."""

    def equals(self, value):
        if isinstance(value, str):
            return self == value
        if "." in self:
            return abs(float(self) - value) <= 1e-6 * max(abs(value), 1)
        return int(re.sub(r"^(-?)0(?=\d)", r"\g<1>0o", self), 0) == value


def read_babeltrace(text):
    events = []
    for message in text.split("\n\n"):
        head, found, body = re.sub(r"(?m)^Event `.*$", "\0", message).partition("\0")
        if not found:
            continue
        time = re.search(r"([\d,]+) ns from origin", head)
        values = re.findall(r"(?m)^    +[^:]+: (?!Length \d+:$|Empty$)(.*)$", body)
        events.append((time and int(time[1].replace(",", "")),
                       [Word(re.sub("[,:]", "", value)
                             if re.fullmatch(r"-?\d[\d,]*|0x[\da-f:]+", value) else value)
                        for value in values]))
    return events


def read_expectation(path):
    """Returns None for a summary that holds no values."""
    text = path.read_text()
    if path.name.startswith("yactfr"):
        encoding = re.search(r"utf-\d\d[bl]e", path.name)
        return read_yactfr(text, encoding[0] if encoding else "utf-8")
    if path.name.startswith("actf"):
        return read_actf(text)
    return read_babeltrace(text) if "\nEvent `" in text else None
