"""Seeded C programs of many signatures, and the calls that they make."""

import random
import struct
from dataclasses import dataclass, field

FILE_COUNT = 3
INTEGERS = [f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float", "double"]
LABELS = {"LOW": -3, "MIDDLE": 0, "HIGH": 70000}

PRELUDE = """#include <stdint.h>
enum level { LOW = -3, MIDDLE = 0, HIGH = 70000 };
union either { uint32_t bits; float real; };
extern uint32_t sum;
extern volatile int32_t words[8];
extern volatile float reals[4];
#define MIX(value) (sum = sum * 31 + (uint32_t)(value))
#define MIX_WIDE(value) (MIX(value), MIX((uint64_t)(value) >> 32))
#define MIX_REAL(value) MIX((int32_t)((value) * 8))
"""

MAIN = """uint32_t sum;
volatile int32_t words[8] = {1, 2, 3, 4, 5, 6, 7, 8};
volatile float reals[4] = {0.5, 1.5, 2.5, 3.5};
int putchar(int);
static void show(void)
{
    for (int shift = 28; shift >= 0; shift -= 4)
        putchar("0123456789abcdef"[sum >> shift & 15]);
    putchar('\\n');
}
"""


@dataclass
class Struct:
    name: str
    members: list  # (name, type, array length or 0, bit-field width or 0)
    is_packed: bool

    def __str__(self):
        return f"struct {self.name}"

    def definition(self):
        body = "".join(f" {kind} {name}{f'[{length}]' * bool(length)}{f' : {width}' * bool(width)};"
                       for name, kind, length, width in self.members)
        return f"{self} {{{body} }}{' __attribute__((packed))' * self.is_packed};\n"


@dataclass
class Function:
    name: str
    file: int
    is_static: bool
    result: object
    parameters: list
    calls: list = field(default_factory=list)  # (callee, arguments, through a pointer)
    has_tail_call: bool = False
    returned: tuple = ("", None)

    def prototype(self):
        parameters = ", ".join(f"{kind} p{i}" for i, kind in enumerate(self.parameters))
        return f"{self.result} {self.name}({parameters or 'void'})"


class Program:
    def __init__(self, seed, count=40):
        self.random = random.Random(seed)
        self.structs = []
        for index in range(12):
            self.structs.append(self.new_struct(f"s{index}"))
        self.functions = []
        for index in range(count):
            self.functions.append(self.new_function(f"f{index}"))
        self.roots = [self.new_call(function) for function in self.functions
                      if not function.is_static]

    def new_struct(self, name):
        choose = self.random
        palette = choose.choice([["float"], ["double"], FLOATS + ["int32_t"], INTEGERS + FLOATS,
                                 INTEGERS + self.structs[:3] + ["enum level"]])
        members = []
        for index in range(choose.choice([1, 2, 2, 3, 4, 6])):
            kind = choose.choice(palette)
            has_width = kind in ("int32_t", "uint32_t", "uint16_t") and choose.random() < 0.4
            has_length = kind in INTEGERS + FLOATS and not has_width and choose.random() < 0.15
            members.append((f"m{index}", kind, has_length and choose.randint(1, 3),
                            has_width and choose.randint(2, 15)))
        return Struct(name, members, choose.random() < 0.15)

    def new_type(self):
        return self.random.choice(self.random.choice([
            INTEGERS, INTEGERS, FLOATS, self.structs, self.structs,
            ["enum level", "void *", "union either", "long double", "_Complex float", "_Bool"]]))

    def new_function(self, name):
        choose = self.random
        file = choose.randrange(FILE_COUNT)
        function = Function(name, file, choose.random() < 0.3,
                            "void" if choose.random() < 0.2 else self.new_type(),
                            [self.new_type() for _ in range(choose.choice([0, 1, 2, 3, 5, 9, 14]))])
        reachable = [other for other in self.functions if len(other.calls) < 2 and
                     (other.file == file or not other.is_static)]
        for _ in range(choose.choice([0, 1, 2, 3]) if reachable else 0):
            function.calls.append(self.new_call(choose.choice(reachable)))
        function.has_tail_call = bool(function.calls) and choose.random() < 0.3
        if function.has_tail_call:
            callee = function.calls[-1][0]
            function.result, function.returned = callee.result, callee.returned
        elif function.result != "void":
            function.returned = self.new_value(function.result)
        return function

    def new_call(self, callee):
        return (callee, [self.new_value(kind) for kind in callee.parameters],
                self.random.random() < 0.2)

    def new_value(self, kind, width=0):
        """As C, and as JSON."""
        choose = self.random
        if isinstance(kind, Struct):
            parts = {}
            for name, member, length, bits in kind.members:
                items = [self.new_value(member, bits) for _ in range(length or 1)]
                parts[name] = items[0] if not length else (
                    "{" + ", ".join(text for text, _ in items) + "}", [item for _, item in items])
            return (f"({kind}){{{', '.join(text for text, _ in parts.values())}}}",
                    {name: value for name, (_, value) in parts.items()})
        if kind in INTEGERS:
            bits = width or int(kind.split("int")[1][:-2])
            value = choose.getrandbits(bits) - (0 if kind[0] == "u" else 1 << bits - 1)
            return f"({kind}){value % (1 << 64)}ull", value
        if kind == "enum level":
            label = choose.choice(list(LABELS))
            return label, LABELS[label]
        if kind in ("void *", "_Bool"):
            value = choose.getrandbits(1 if kind == "_Bool" else 31)
            return f"({kind}){value}", value
        real = choose.randint(-8000, 8000) / 8
        if kind == "union either":
            bits = struct.unpack("I", struct.pack("f", real))[0]
            return f"(union either){{{bits}u}}", {"bits": bits, "real": real}
        if kind == "_Complex float":
            return f"({real}f + 2.5if)", {"real": real, "imag": 2.5}
        return f"({kind}){real}", real

    def mix(self, kind, text):
        if isinstance(kind, Struct):
            return "".join(self.mix(member, f"{text}.{name}{f'[{i}]' * bool(length)}")
                           for name, member, length, _ in kind.members for i in range(length or 1))
        return {"void *": f" MIX((uintptr_t){text});", "union either": f" MIX({text}.bits);",
                "_Complex float": f" MIX_REAL(__real__ {text} - __imag__ {text});",
                "float": f" MIX_REAL({text});", "double": f" MIX_REAL({text});",
                "long double": f" MIX_REAL({text});"}.get(kind, f" MIX_WIDE({text});")

    def call_text(self, call):
        callee, arguments, is_indirect = call
        target = (f"({{ __typeof__({callee.name}) *volatile p = {callee.name}; p; }})"
                  if is_indirect else callee.name)
        return f"{target}({', '.join(text for text, _ in arguments)})"

    def statement(self, call):
        """Many values live across the call, in whatever registers the callee is known to spare."""
        result = call[0].result
        text = self.call_text(call)
        return ("    {" + "".join(f" int32_t w{i} = words[{i}];" for i in range(8))
                + "".join(f" float x{i} = reals[{i}];" for i in range(4))
                + (f" {text};" if result == "void"
                   else f" {result} r = {text};{self.mix(result, 'r')}")
                + "".join(f" MIX(w{i});" for i in range(8))
                + "".join(f" MIX_REAL(x{i});" for i in range(4)) + " }\n")

    def definition(self, function):
        text = (f"{'static ' * function.is_static}__attribute__((noinline, noclone, used)) "
                f"{function.prototype()}\n{{\n    MIX({function.name[1:]});"
                + "".join(self.mix(kind, f"p{i}") for i, kind in enumerate(function.parameters))
                + "\n")
        if function.has_tail_call:
            return (text + "".join(map(self.statement, function.calls[:-1]))
                    + f"    return {self.call_text(function.calls[-1])};\n}}\n")
        return (text + "".join(map(self.statement, function.calls))
                + f"    return {function.returned[0]};\n}}\n")

    def sources(self):
        public = [function for function in self.functions if not function.is_static]
        header = (PRELUDE + "".join(kind.definition() for kind in self.structs)
                  + "".join(f"{function.prototype()};\nextern void *const {function.name}_at;\n"
                            for function in public))
        files = {f"part{file}.c": header + "".join(
            self.definition(function)
            + f"void *const {function.name}_at = {function.name};\n" * (not function.is_static)
            for function in self.functions if function.file == file) for file in range(FILE_COUNT)}
        files["main.c"] = (header + MAIN + "int main(void)\n{\n" + "".join(
            f"{self.statement(call)}    MIX({call[0].name}_at == {call[0].name});\n    show();\n"
            for call in self.roots) + "    return 0;\n}\n")
        return files

    def expected_events(self, calls=None):
        """(kind, name, fields)"""
        for callee, arguments, _ in self.roots if calls is None else calls:
            yield "entry", callee.name, {f"p{i}": value for i, (_, value) in enumerate(arguments)}
            yield from self.expected_events(callee.calls)
            yield "exit", callee.name, {} if callee.result == "void" else {
                "result": callee.returned[1]}
