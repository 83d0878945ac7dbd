// A campaign's report has a page of pooled figures, and one for each run with a worst case. The
// address says which is shown.

import { byId, element, link, preformatted } from "contrail/dom.js";
import { cellOf } from "contrail/figures.js";
import { formatAmount } from "contrail/format.js";
import { ends, scatter } from "contrail/plots.js";

/** @import { Figure } from "contrail/figures.js" */
/** @import { Panel } from "contrail/panel.js" */

/**
 * What to show in a run: a rule's line, or a cell.
 * @typedef {number | [table: string, column: string, label: string, value: number]} Lead
 */

/** @param {Panel} panel @param {{source?: number, input?: string}} origin @param {Lead} lead */
function linkToRun({ state, source: { runs } }, { source, input }, lead) {
    if (source === undefined) return [];
    const name = input ?? "that run";
    const content = runs?.includes(source)
        ? link(`Show it on the timeline of ${name}`, () =>
              state.openRun(source, JSON.stringify(lead)),
          )
        : `This report has no timeline of ${name}. 'contrail view' shows its trace.`;
    return [element("p", {}, content)];
}

/** @param {[number, number][]} growth @param {number} runs @param {Unit} unit */
function plotGrowth(growth, runs, unit) {
    const [lastRise, worst] = growth[growth.length - 1];
    const dots = [...growth, ...(lastRise < runs ? [[runs, worst]] : [])].map(([x, y]) => ({
        x,
        y,
        title: `${formatAmount(y, unit)} after run ${x}`,
    }));
    return [
        scatter(dots, { begin: 1, end: runs }, unit, true),
        ends("run 1", `the worst so far, last changed by run ${lastRise}`, `run ${runs}`),
    ];
}

/** @param {Panel} panel @param {Finding} finding */
export const explainPooledRule = (panel, finding) =>
    finding.lines && finding.line
        ? [...linkToRun(panel, finding, finding.line), ...preformatted(finding.lines)]
        : [];

/** @param {Panel} panel @param {Figure} figure */
export function explainPooledFigure(panel, figure) {
    const { table, row, column } = figure;
    const [value = 0, , details = {}] = cellOf(figure) ?? [];
    const { runs = 1 } = panel.trace.outline;
    return [
        ...linkToRun(panel, details, [table.name, column.name, row.label, value]),
        ...preformatted(details.lines),
        ...(details.growth?.length ? plotGrowth(details.growth, runs, column.unit) : []),
    ];
}

/**
 * Rows pool by name, so of namesakes the one with the value is meant.
 * @param {Figures} figures @param {Exclude<Lead, number>} lead
 */
function findCell({ tables }, [tableName, columnName, label, value]) {
    const table = tables.find(({ name }) => name === tableName);
    const column = table?.columns.find(({ name }) => name === columnName);
    if (!table || !column) return undefined;
    const figures = table.rows.map((row) => ({ table, row, column }));
    const namesakes = figures.filter(({ row }) => row.label === label);
    const hasValue = (/** @type {Figure} */ figure) => cellOf(figure)?.[0] === value;
    return namesakes.find(hasValue) ?? namesakes.at(0) ?? figures.find(hasValue);
}

/** In the page of a run, goes to what the campaign's page has sent the user for. @param {Panel} panel */
export async function followLead(panel) {
    const { state, figures } = panel;
    if (!state.now.lead || !figures) return;
    /** @type {Lead} */
    const lead = JSON.parse(state.now.lead);
    state.set({ lead: "" });
    const finding = figures.findings.find(({ line }) => line === lead);
    const figure = typeof lead === "number" ? undefined : findCell(figures, lead);
    if (finding?.whose) await panel.showFinding(finding);
    if (figure) await panel.showFigure(figure);
}

/** @param {Panel} panel */
export function addCampaignControls({ state, source, trace }) {
    document.body.classList.toggle("campaign", trace.outline.runs !== undefined);
    byId("all-runs").hidden = !source.runs?.includes(state.now.run);
    byId("all-runs").onclick = () => state.openRun(-1, "");
}
