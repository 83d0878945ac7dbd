// What src/output/view/ answers. Times are nanoseconds on the timeline, which starts at 0.

type LaneKind =
    | "states"
    | "wakeups"
    | "events"
    | "misses"
    | "inversions"
    | "calls"
    | "cpu"
    | "cpu_events"
    | "alerts"
    | "gaps"
    | "handler"
    | "counter"
    | "unknown"
    | "level"
    | "holds";

/** src/output/view/chart.h says what the owner, the part and the values of each kind are. */
interface Lane {
    kind: LaneKind;
    owner: number;
    part: number;
    count: number;
}

interface Named {
    name: string;
    /** Its id, boot and machine, as far as there is need. */
    identity: string | null;
    has_namesake?: boolean;
}
interface Thread extends Named {
    id: number;
    priority?: number;
    /** Its priority, numbered so that a lower one is more urgent. */
    rank?: number;
    weight: number;
}
interface Gap {
    cause: string;
    is_doubt: boolean;
    /** Negative for all. */
    cpu: number;
    /** If it hides only the events or calls of this name. */
    name: string | null;
    hides: string[];
}
interface Recording {
    name: string | null;
    at: number;
    since_start: number;
    shown: string;
}

interface Outline {
    title: string;
    end: number;
    events: number;
    events_per_page: number;
    is_live: boolean;
    was_live: boolean;
    /** Only while it is live: since the last event, and the least that waits for more input. */
    quiet_ms?: number;
    held_records?: number;
    /** Only while a file is being read. */
    percent_read?: number;
    /** Only of a campaign, which has no timeline. */
    runs?: number;
    cautions: string[];
    messages: string[];
    failures: string[];
    hashes: string[];
    recordings: Recording[];
    lanes: Lane[];
    cpus: (Named & { id: number; machine: number })[];
    threads: Thread[];
    interrupts: (Named & { number: number; is_soft: boolean })[];
    functions: Named[];
    waits: { name: string; text: string; is_for_lock: boolean }[];
    table_rows: (Named & { group: string })[];
    gaps: Gap[];
    classes: (string | null)[];
}

/**
 * A stretch of a lane. A span is a pause, a length and a value. A group of spans that share a cell
 * has their count and three measures as well. With a cell of 0 there are no groups.
 */
interface RawPiece {
    lane: number;
    begin: number;
    end: number;
    cell: number;
    spans: number[];
    groups: number[];
}

/** An event is the time since the one before, its class, CPU and thread, and its fields. */
interface RawPage {
    page: number;
    events: [number, number, number, number, string][];
}

// Only a report has the fields as data.

/** A number or a string. The options of a variant are several, with the same names. */
interface Field {
    names: string[];
    kind: "integer" | "boolean" | "bits" | "real" | "text";
    size: number;
    is_signed: boolean;
    is_decimal: boolean;
    labels?: [label: string, lower: number | string, upper: number | string][];
}
interface ClassFields {
    event: Field[];
    packet: Field[];
}
/** An integer is signed, and a string if it is long. An option that was not chosen is null. */
type RawValue = number | string | null;

/** It follows its page. A packet's values are given once, and later by their number. */
interface PageValues {
    values: [packet: RawValue[] | number, ...event: RawValue[]][];
}

interface Coverage {
    is_complete: boolean;
    windows: [number, number][];
}

interface Match {
    found?: number;
    hits?: number;
    /** It has looked for a moment, and can go on from here. */
    resume?: number;
    /** Why the text was not taken as a condition. */
    remark?: string;
}

type Unit = "count" | "ns" | "bytes" | "ppm" | "time";

/** A thread is an index, or negative. The last are the causes of that thread's time. */
type Cause = [ns: number, text: string, colour: string, thread: number, meanwhile?: Cause[]];
type Bin = [low: number, high: number, count: number];

interface Instance extends Stretch {
    /** More than the stretch, if it began before the chosen times. */
    length: number;
    thread?: number;
    causes: Cause[];
}
interface Portion {
    label: string;
    value: number;
    text: string;
    instance?: Instance;
}

/** Of a campaign: which input has the worst case, and the text that explains it. */
interface Pooled {
    source?: number;
    input?: string;
    lines?: string[];
}

interface CellDetails extends Pooled {
    growth?: [run: number, worst: number][];
    is_explained?: boolean;
    bounds?: [low: number | null, high: number | null];
    histogram?: Bin[];
    // The server gives the rest only for one row at a time.
    doubt?: string;
    is_unfinished?: boolean;
    instance?: Instance;
    /** The column that has the same instance, and holds it. */
    instance_in?: string;
    portions?: Portion[];
    statistics?: string[];
    series?: [value: number, begin: number, length: number, thread: number][];
    run_length?: number;
}

/** A time has no text. */
type Cell = [value: number, text?: string, details?: CellDetails] | null;

interface Column {
    name: string;
    title: string;
    unit: Unit;
    /** Which one of a distribution the cells show. */
    statistic: string | null;
    /** The column whose worst instance explains this one, and that which dates it. */
    witness: string | null;
    time: string | null;
    why_unknown: string | null;
}
interface TableRow {
    number: number;
    label: string;
    identity: string | null;
    /** The key of its row on the timeline. */
    place: string | null;
    cells: Cell[];
    /** The page's own. */
    hasDetails?: boolean;
}
interface Table {
    name: string;
    title: string;
    left_out: number;
    columns: Column[];
    rows: TableRow[];
}

interface Finding extends Pooled {
    kind: string;
    whose: string | null;
    value: string | null;
    remark: string | null;
    is_bad: boolean;
    /** Of its rule. */
    line?: number;
    table?: string;
    row?: number;
    column?: string;
    instance?: Instance;
    moment?: number;
    // Of a crash.
    event?: number;
    place?: string;
    last_calls?: Portion[];
}

interface Figures {
    span: string;
    statistics: string[];
    percentile_error_percent: number;
    findings: Finding[];
    tables: Table[];
}

// The page's own.

interface Context {
    isInterrupt: boolean;
    index: number;
}

interface Stretch {
    begin: number;
    end: number;
}

/** One span or a group. Of samples, the measures are the lowest, the highest and the last. */
interface Item extends Stretch {
    value: number;
    count: number;
    busy: number;
    ready: number;
    longest: number;
}

interface FieldValues {
    fields: ClassFields;
    event: RawValue[];
    packet: RawValue[];
}

interface TraceEvent {
    number: number;
    time: number;
    name: string;
    cpu: number;
    thread: number;
    fields: string;
}

interface Source {
    coverage: Coverage | null;
    /** The inputs of a campaign whose timelines the report holds. */
    runs?: number[];
    /** Pieces that need no asking for. */
    held: RawPiece[];
    outline(): Promise<Outline>;
    figures(): Promise<Figures>;
    /** With all their details, unless the row has those already. */
    cells(table: string, row: number): Promise<{ cells?: Cell[] }>;
    pieces(lanes: number[], stretch: Stretch, cell: number): Promise<RawPiece[]>;
    page(number: number): Promise<RawPage | undefined>;
    /** The last that begins before the time, or else the first. */
    pageAt(time: number, until?: number): Promise<RawPage | undefined>;
    match(text: string, first: number, step: number): Promise<Match>;
    count(text: string, first: number): Promise<Match>;
}

type StripKind = Exclude<LaneKind, "cpu_events"> | "load";

/** Lanes that are drawn over one another, in a band of a row. */
interface Strip {
    kind: StripKind;
    lanes: number[];
    top: number;
    height: number;
}

interface Row {
    key: string;
    label: string;
    note: string;
    height: number;
    strips: Strip[];
    isHeading?: boolean;
    canFold?: boolean;
    isFolded?: boolean;
    context?: Context;
    cpu?: number;
}
