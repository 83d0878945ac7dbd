"""Seeded random CTF 1.8 traces, with the events that they hold."""

import random
import struct

NAMES = ["a", "b", "len", "event", "struct", "_x", "__y", "int", "tag", "id", "timestamp", "v",
         "size_t", "uint8_t", "9lives", "vtid", "procname", "format", "value", "count", "cpu_id"]
TEXTS = ["", "plain", "é ü 寿司", 'say "hi"', "back\\slash", "*/ /*", "tab\there", "line\nbreak"]


def quote(text):
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'


class Bits:
    def __init__(self, big_endian):
        self.big_endian = big_endian
        self.bits = []

    def align(self, alignment):
        self.bits += [0] * (-len(self.bits) % alignment)

    def add(self, number, size):
        order = reversed(range(size)) if self.big_endian else range(size)
        self.bits += [number >> i & 1 for i in order]

    def add_bytes(self, data):
        for byte in data:
            self.add(byte, 8)

    def bytes(self):
        self.align(8)
        step = 1 if self.big_endian else -1
        return bytes(int("".join(map(str, self.bits[i:i + 8][::step])), 2)
                     for i in range(0, len(self.bits), 8))


class Type:
    """`write` appends a random value and returns it. `known` holds the values of earlier fields."""

    suffix = ""

    def declare(self, name):
        return f"{self.text} _{name}{self.suffix};"


class Integer(Type):
    def __init__(self, rng, most=None):
        self.size = rng.choice([8, 16, 32, 64, rng.randint(3, 64)])
        self.alignment = rng.choice([1, 1, 8, 8, 8, 16, 32, 64])
        self.signed = most is None and rng.random() < 0.5
        self.most = most
        self.text = (f"integer {{ size = {self.size}; align = {self.alignment}; "
                     f"signed = {int(self.signed)}; base = {rng.choice([2, 8, 10, 10, 16])}; }}")

    def write(self, rng, out, known):
        value = rng.getrandbits(self.size) if self.most is None else rng.randint(0, self.most)
        out.align(self.alignment)
        out.add(value, self.size)
        return value - (value >> self.size - 1 << self.size) if self.signed else value


class Tag(Integer):
    LABELS = ["one", "_two", "_enum"]

    def __init__(self, rng):
        super().__init__(rng, most=5)
        self.text = f"enum : {self.text} {{ one = 0 ... 1, _two, one = 5, _enum = 3 ... 4 }}"


class Real(Type):
    def __init__(self, rng):
        self.code, exponent, mantissa = rng.choice([("f", 8, 24), ("d", 11, 53)])
        self.alignment = rng.choice([8, 32, 64])
        self.text = (f"floating_point {{ exp_dig = {exponent}; mant_dig = {mantissa}; "
                     f"align = {self.alignment}; }}")

    def write(self, rng, out, known):
        value = rng.randint(-999, 999) / 8
        out.align(self.alignment)
        out.add_bytes(struct.pack("<>"[out.big_endian] + self.code, value))
        return value


class String(Type):
    alignment = 8
    text = "string"

    def write(self, rng, out, known):
        value = rng.choice(TEXTS)
        out.align(8)
        out.add_bytes(value.encode() + b"\0")
        return value


class Array(Type):
    def __init__(self, element, length):
        self.element, self.length = element, length
        self.alignment, self.text = element.alignment, element.text
        self.suffix = f"[{'_' * isinstance(length, str)}{length}]{element.suffix}"

    def write(self, rng, out, known):
        out.align(self.alignment)
        count = known.get(self.length, self.length)
        return [self.element.write(rng, out, known) for _ in range(count)]


class Characters(Array):
    def __init__(self, length):
        element = String()
        element.text = "integer { size = 8; align = 8; encoding = UTF8; }"
        super().__init__(element, length)

    def write(self, rng, out, known):
        count = known.get(self.length, self.length)
        value = "abcdef"[:rng.randint(0, count)]
        out.align(8)
        out.add_bytes(value.encode().ljust(count, b"\0"))
        return value


class Variant(Type):
    alignment = 1

    def __init__(self, tag, options):
        self.tag, self.options = tag, options
        body = " ".join(f"{option.text} {label}{option.suffix};"
                        for label, option in zip(Tag.LABELS, options))
        self.text = f"variant <_{tag}> {{ {body} }}"

    def write(self, rng, out, known):
        return self.options[[0, 0, 1, 2, 2, 0][known[self.tag]]].write(rng, out, known)


class Struct(Type):
    def __init__(self, rng, sight, depth):
        self.members = {}
        sight = dict(sight)
        for name in rng.sample(NAMES, rng.randint(1, 6)):
            # Readers disagree on whether a field hides an outer one from its own parts.
            sight.pop(name, None)
            self.members[name] = sight[name] = random_type(rng, sight, depth + 1)
        least = rng.choice([1, 1, 8, 32])
        self.alignment = max(least, *(member.alignment for member in self.members.values()))
        body = " ".join(member.declare(name) for name, member in self.members.items())
        self.text = f"struct {{ {body} }} align({least})"

    def write(self, rng, out, known):
        out.align(self.alignment)
        values = {}
        for name, member in self.members.items():
            values[name] = member.write(rng, out, {**known, **values})
        return values


def random_type(rng, sight, depth):
    tags = [name for name, kind in sight.items() if isinstance(kind, Tag)]
    lengths = [name for name, kind in sight.items() if getattr(kind, "most", None)]
    length = rng.choice(lengths + [rng.randint(0, 3)])
    makers = [lambda: Integer(rng), lambda: Integer(rng, most=4), lambda: Tag(rng),
              lambda: Real(rng), String, lambda: Characters(length)]
    if depth < 4:
        makers += [lambda: Struct(rng, sight, depth),
                   lambda: Array(random_type(rng, sight, depth + 1), length)]
    if depth < 4 and tags:
        makers += 2 * [lambda: Variant(rng.choice(tags),
                                       [random_type(rng, sight, depth + 1) for _ in range(3)])]
    return rng.choice(makers)()


def write_trace(directory, seed):
    """Returns each event's time, name and payload."""
    rng = random.Random(seed)
    big_endian = rng.random() < 0.5
    context = Struct(rng, {}, 2)
    classes = [(f"{rng.choice(TEXTS)}{i}", Struct(rng, {}, 0)) for i in range(3)]
    text = f"""/* CTF 1.8 */
typealias integer {{ size = 32; align = 8; }} := u32;
trace {{ major = 1; minor = 8; byte_order = {"be" if big_endian else "le"};
         packet.header := struct {{ u32 magic; }}; }};
env {{ note = {quote(rng.choice(TEXTS))}; number = -3; }};
clock {{ name = c; freq = 1000000; offset_s = 7; }};
typealias integer {{ size = 32; align = 8; map = clock.c.value; }} := stamp;
stream {{
    packet.context := struct {{ u32 content_size; u32 packet_size; u32 board; }};
    event.header := struct {{ u32 id; stamp timestamp; }};
    event.context := {context.text};
}};
"""
    for number, (name, payload) in enumerate(classes):
        text += f"event {{ name = {quote(name)}; id = {number}; fields := {payload.text}; }};\n"

    events, data = [], b""
    for packet in range(3):
        out = Bits(big_endian)
        out.add(0, 128)
        for _ in range(rng.randint(1, 6)):
            number, cycles = rng.randrange(3), 10 * len(events)
            out.align(8)
            out.add(number, 32)
            out.add(cycles, 32)
            context.write(rng, out, {})
            name, payload = classes[number]
            events.append((7 * 10**9 + 1000 * cycles, name, payload.write(rng, out, {})))
        content_bits, body = len(out.bits), out.bytes()[16:]
        data += struct.pack("<>"[big_endian] + "4I", 0xC1FC1FC1, content_bits,
                            128 + 8 * len(body), packet // 2) + body
    directory.mkdir(parents=True)
    (directory / "metadata").write_text(text)
    (directory / "stream").write_bytes(data)
    return events
