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
    | "counter";

/** src/output/view/chart.h says what the owner, the part and the values of each kind are. */
interface Lane {
    kind: LaneKind;
    owner: number;
    part: number;
    count: number;
}

interface Thread {
    id: number;
    name: string | null;
    life: number;
    recording: number;
    priority?: number;
    weight: number;
}
interface Interrupt {
    irq?: number;
    softirq?: number;
    name?: string | null;
}
interface LockObject {
    id: string | number;
    name: string | null;
    kind: string;
}
interface Wait {
    reason: string | null;
    is_for_lock: boolean;
    owner?: number;
    object?: LockObject;
}
interface Recording {
    number: number;
    at: number;
    since_start: number;
    shown: string;
}

interface Outline {
    title: string;
    is_live: boolean;
    end: number;
    events: number;
    events_per_page: number;
    lost: number;
    recordings: Recording[];
    lanes: Lane[];
    cpus: { id: number }[];
    threads: Thread[];
    interrupts: Interrupt[];
    functions: { address: string; name: string | null }[];
    waits: Wait[];
    classes: (string | null)[];
    messages: string[];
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

interface Coverage {
    is_complete: boolean;
    windows: [number, number][];
}

// The figures are those of `contrail stats --json --explain --time=start`.

interface Named {
    id: number;
    name: string | null;
    index: number;
}
interface Cause extends Interrupt {
    cause: string;
    duration_ns: number;
    thread?: Named;
    reason?: string | null;
    object?: LockObject;
    owner?: Named;
    meanwhile?: Cause[];
}
interface Instance {
    duration_ns: number;
    begin_ns: number;
    end_ns: number;
    recording?: number;
    thread_index?: number;
    cpu?: number;
    causes?: Cause[];
}
interface Distribution {
    count: number;
    min_ns: number | null;
    mean_ns: number | null;
    max_ns: number | null;
    p50_ns: number | null;
    p90_ns: number | null;
    p99_ns: number | null;
    p999_ns: number | null;
    total_ns: number | null;
    worst?: Instance;
    unfinished?: Instance;
    histogram?: [number, number, number][];
}
type FigureRow = Record<string, any>;
type Subject =
    "cpus" | "interrupts" | "threads" | "functions" | "events" | "intervals" | "inversions";
interface Stats extends Record<Subject, FigureRow[]> {
    load_window_ns: number;
    percentile_error_percent: number;
    unknown: { subject: Subject; figure: string; reason: string }[];
}
interface Figures {
    left_out: Record<Subject, number>;
    stats: Stats;
    verdicts: Verdict[];
}

/** A rule, as it fared on one row of the figures. */
interface Verdict {
    rule: string;
    outcome: "passed" | "violated" | "inconclusive" | "unmatched";
    text: string;
    subject?: Subject;
    row?: number;
    figure?: string;
    /** When it was violated, if that was not at the figure's worst case. */
    at?: number;
}

// The page's own.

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
    /** Pieces that need no asking for. */
    held: RawPiece[];
    outline(): Promise<Outline>;
    figures(): Promise<Figures>;
    /** In full, for a row of those that `is_brief`, and so lacks its causes. */
    thread(index: number): Promise<FigureRow>;
    pieces(lanes: number[], stretch: Stretch, cell: number): Promise<RawPiece[]>;
    page(number: number): Promise<RawPage | undefined>;
    /** The last that begins before the time, or else the first. */
    pageAt(time: number, until?: number): Promise<RawPage | undefined>;
    /** Looks for a moment. With neither answer, there is no further match. */
    match(text: string, first: number, step: number): Promise<{ found?: number; resume?: number }>;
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
    doer?: number;
}
