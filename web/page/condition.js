// The language of --where, for a report, which has no server to run src/read/condition.c. A test
// holds the two to the same answers.

/** The outcomes of a comparison, as bits. An operator is the set of those that it accepts. */
const [LESS, EQUAL, GREATER, UNORDERED, MATCHES] = [1, 2, 4, 8, 16];
const UNEQUAL = LESS | GREATER | UNORDERED;
/** @type {Record<string, number>} */
const OPERATORS = {
    "==": EQUAL,
    "!=": UNEQUAL,
    "<=": LESS | EQUAL,
    "<": LESS,
    ">=": GREATER | EQUAL,
    ">": GREATER,
    "=": EQUAL,
    "~": MATCHES,
};
const ALL_BITS = 2n ** 64n - 1n;

/** What an operand comes to in one event. @typedef {{value: bigint | number | string, field?: Field, bits?: bigint}} Term */
/** @typedef {(event: FieldValues) => Term | undefined} Operand */
/** @typedef {(event: FieldValues) => boolean} Test */

/** @param {number | string} raw */
export const bitsOf = (raw) => BigInt.asUintN(64, BigInt(raw));

/** @param {Field} field @param {number | string} raw @param {bigint} mask @returns {Term | undefined} */
function termOf(field, raw, mask) {
    if (field.kind === "text" || field.kind === "real")
        return mask === ALL_BITS
            ? { value: field.kind === "real" ? Number(raw) : raw, field }
            : undefined;
    const bits = bitsOf(raw) & mask;
    const whole = field.is_signed ? BigInt.asIntN(64, bits) : bits;
    return { value: field.kind === "boolean" ? Number(bits !== 0n) : whole, field, bits };
}

/** @param {string} path @param {bigint} mask @returns {Operand} */
function fieldOperand(path, mask) {
    /** @param {Field[]} fields @param {RawValue[]} values */
    function find(fields, values) {
        const at = fields.findIndex(({ names }, i) => names.includes(path) && values[i] !== null);
        return at < 0 ? undefined : termOf(fields[at], values[at] ?? 0, mask);
    }
    return ({ fields, event, packet }) => find(fields.event, event) ?? find(fields.packet, packet);
}

/** @param {string} character */
const literally = (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`;

/** @type {Record<string, string>} */
const CHARACTER_CLASSES = {
    alnum: String.raw`\p{L}\d`,
    alpha: String.raw`\p{L}`,
    blank: String.raw` \t`,
    cntrl: String.raw`\p{Cc}`,
    digit: String.raw`\d`,
    graph: String.raw`\p{L}\p{M}\p{N}\p{P}\p{S}`,
    lower: String.raw`\p{Ll}`,
    print: String.raw`\P{Cc}`,
    punct: String.raw`\p{P}\p{S}`,
    space: String.raw`\s`,
    upper: String.raw`\p{Lu}`,
    xdigit: String.raw`\da-fA-F`,
};

/** What stands between the brackets of a glob. @param {string} members */
const translateSet = (members) =>
    members.replace(/\[:(\w+):\]|\\?(.)(?:-\\?(.))?/gsu, (_, name, first, last = first) => {
        if (name) return CHARACTER_CLASSES[name] ?? "";
        return first <= last ? `${literally(first)}-${literally(last)}` : "";
    });

/** As fnmatch() reads it. @param {string} glob */
function translateGlob(glob) {
    const parts = /\*+|\?|\[([!^]|(?![!^]))((?:\]|(?!\]))(?:\[:\w+:\]|\\.|[^\]\\])*)\]|\\?(.)/gsu;
    const pattern = glob.replace(parts, (part, negation, members, character) => {
        if (part === "\\") return "[]";
        if (character) return literally(character);
        if (members) return `[${negation ? "^" : ""}${translateSet(members)}]`;
        return part === "?" ? "." : ".*";
    });
    return new RegExp(`^${pattern}$`, "su");
}

/** @type {Map<string, RegExp>} */
const globs = new Map();

/** @param {string} left @param {string} right @param {boolean} isGlob */
function compareText(left, right, isGlob) {
    if (!isGlob) return left === right ? EQUAL : left < right ? LESS : GREATER;
    if (!globs.has(right)) globs.set(right, translateGlob(right));
    return left === right || globs.get(right)?.test(left) ? MATCHES : UNORDERED;
}

/** @param {Term} number @param {string} text @param {boolean} isGlob */
function compareLabels({ field, bits = 0n }, text, isGlob) {
    for (const [label, lower, upper] of field?.labels ?? []) {
        const [first, reach] = [bitsOf(lower), BigInt.asUintN(64, BigInt(upper) - BigInt(lower))];
        const hasLabel =
            field?.kind === "bits"
                ? BigInt.asUintN(Number(reach < 64n ? reach + 1n : 64n), bits >> first) !== 0n
                : BigInt.asUintN(64, bits - first) <= reach;
        const outcome = hasLabel ? compareText(label, text, isGlob) & (EQUAL | MATCHES) : 0;
        if (outcome) return outcome;
    }
    return UNORDERED;
}

/** A literal equals the field that is printed as it. @param {Term} term @param {Term} other */
function comparable({ value, field: own }, { value: other, field, bits = 0n }) {
    if (own || !field) return value;
    if (field.kind === "real") return field.size === 32 ? Math.fround(Number(value)) : value;
    const printed = BigInt.asUintN(field.size, bits);
    const number = /** @type {number | bigint} */ (value);
    const isPrinted = number >= printed && number <= printed;
    return Number(other) < 0 && !field.is_decimal && isPrinted ? other : value;
}

/** @param {Term} left @param {Term} right @param {boolean} isGlob */
function compare(left, right, isGlob) {
    if (typeof left.value === "string")
        return typeof right.value === "string"
            ? compareText(left.value, right.value, isGlob)
            : compareLabels(right, left.value, isGlob);
    if (typeof right.value === "string") return compareLabels(left, right.value, isGlob);
    const [first, second] = [comparable(left, right), comparable(right, left)];
    return first < second ? LESS : first > second ? GREATER : first >= second ? EQUAL : UNORDERED;
}

class Parser {
    /** @param {string} text */
    constructor(text) {
        this.text = this.rest = text;
    }

    /** @param {string} what @returns {never} */
    expected(what) {
        const where = this.rest ? `at '${this.rest}'` : "at the end";
        throw new SyntaxError(`--where '${this.text}': expected ${what} ${where}`);
    }

    /** @param {RegExp} pattern It begins with ^. */
    take(pattern) {
        this.rest = this.rest.trimStart();
        const [token] = pattern.exec(this.rest) ?? [""];
        this.rest = this.rest.slice(token.length);
        return token;
    }

    number() {
        const token = this.take(/^-?(0x[\da-f]+|(\d+\.?\d*|\.\d+)(e[+-]?\d+)?)(?![\da-z.])/i);
        if (!token) this.expected("a field, a number or a quoted string");
        const size = token.replace(/^-/, "");
        const isWhole = /^(0x|\d+$)/i.test(size) && BigInt(size) <= ALL_BITS;
        const value = isWhole ? BigInt(size) : Number(size);
        return size === token ? value : -value;
    }

    mask() {
        if (!this.take(/^&(?!&)/)) return ALL_BITS;
        const mask = this.number();
        if (mask < 0 || mask > ALL_BITS || !Number.isInteger(Number(mask)))
            this.expected("a mask of 64 bits to end");
        return BigInt(mask);
    }

    /** @returns {Term["value"]} */
    literal() {
        const string = this.take(/^(["'])(\\(\1|\\)|\\(?!\1|\\)|(?!\1)[^\\])*\1/);
        const escapes = string[0] === '"' ? /\\(["\\])/g : /\\(['\\])/g;
        if (string) return string.slice(1, -1).replace(escapes, "$1");
        if (this.take(/^["'].*/s)) this.expected("a closing quote");
        if (this.take(/^true\b/i)) return 1;
        return this.take(/^false\b/i) ? 0 : this.number();
    }

    /** @returns {Operand & {isField?: boolean}} */
    operand() {
        const path = this.take(/^(?!(true|false)\b)[a-z_][\w.]*/i);
        if (path) return Object.assign(fieldOperand(path, this.mask()), { isField: true });
        const term = { value: this.literal() };
        return () => term;
    }

    /** A field alone is compared with 0. @returns {Test} */
    comparison() {
        const left = this.operand();
        const operator = this.take(/^([=<>]=?|!=|~)/);
        if (!operator && !left.isField) this.expected("a comparison");
        const right = operator ? this.operand() : () => ({ value: 0 });
        const accepted = OPERATORS[operator] ?? UNEQUAL;
        return (event) => {
            const [first, second] = [left(event), right(event)];
            return Boolean(
                first && second && compare(first, second, accepted === MATCHES) & accepted,
            );
        };
    }

    /** @returns {Test} */
    term() {
        if (this.take(/^(!|not\b)/i)) {
            const inner = this.term();
            return (event) => !inner(event);
        }
        if (!this.take(/^\(/)) return this.comparison();
        const inner = this.any();
        return this.take(/^\)/) ? inner : this.expected("')'");
    }

    /** @returns {Test} */
    all() {
        const tests = [this.term()];
        while (this.take(/^(&&|and\b)/i)) tests.push(this.term());
        return (event) => tests.every((test) => test(event));
    }

    /** @returns {Test} */
    any() {
        const tests = [this.all()];
        while (this.take(/^(\|\||or\b)/i)) tests.push(this.all());
        return (event) => tests.some((test) => test(event));
    }
}

/** Throws a SyntaxError if the text is no condition. @param {string} text */
export function compileCondition(text) {
    const parser = new Parser(text);
    const test = parser.any();
    return parser.rest ? parser.expected("an operator") : test;
}
