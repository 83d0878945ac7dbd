// How time is drawn that the trace does not cover.

import { countOf } from "contrail/format.js";
import { colours } from "contrail/palette.js";

/** @import { Band, Scene } from "contrail/scene.js" */
/** @typedef {Stretch & {causes: Set<string>, lost: number, isCounted: boolean}} Cluster */

const LABEL_MARGIN = 4;

/** @param {Scene} scene @param {number} lane */
const gapOf = ({ trace: { outline } }, lane) => outline.gaps[outline.lanes[lane].owner];

/** @param {Gap} gap @param {Item} item */
export const gapName = ({ cause }, { count, value }) =>
    count === 1 && value > 0 ? `${countOf(value, "event")} lost` : cause;

/** @param {Scene} scene @param {number[]} lanes @param {Band} band */
export function paintGaps(scene, lanes, band) {
    const [loss, doubt] = [scene.hatch(colours.alert, 1), scene.hatch(colours.ready, -1)];
    scene.visit(lanes, (item, lane) =>
        scene.bar(item, band, gapOf(scene, lane).is_doubt ? doubt : loss),
    );
}

/** @param {Scene} scene @param {number[]} lanes @param {Band} band */
export function paintUnknown(scene, lanes, band) {
    scene.visit(lanes, (item) => scene.bar(item, band, scene.hatch(colours.faint, -1)));
}

/** Rubs a plot out where nothing is known of its value. @param {Scene} scene @param {number[]} lanes @param {Band} band */
export function erase(scene, lanes, band) {
    scene.visit(lanes, (item, lane) => {
        const isDoubt =
            scene.trace.outline.lanes[lane].kind === "gaps" && gapOf(scene, lane).is_doubt;
        if (scene.isWide(item) && !isDoubt) scene.bar(item, band, colours.paper);
    });
}

/** Gaps that overlap are taken together. @param {Scene} scene @param {number[]} lanes */
function findClusters(scene, lanes) {
    /** @type {[Item, Gap][]} */
    const gaps = [];
    scene.visit(lanes, (item, lane) => gaps.push([{ ...item }, gapOf(scene, lane)]));
    /** @type {Cluster[]} */
    const clusters = [];
    for (const [{ begin, end, count, value }, gap] of gaps.sort(([a], [b]) => a.begin - b.begin)) {
        if (begin > (clusters.at(-1)?.end ?? -1))
            clusters.push({ begin, end, causes: new Set(), lost: 0, isCounted: true });
        const cluster = clusters[clusters.length - 1];
        cluster.end = Math.max(cluster.end, end);
        cluster.isCounted &&= count === 1;
        if (count === 1 && value > 0) cluster.lost += value;
        else cluster.causes.add(gap.cause);
    }
    return clusters;
}

/** @param {Scene} scene @param {number[]} lanes @param {Band} band */
export function labelGaps(scene, lanes, { top, height }) {
    for (const cluster of findClusters(scene, lanes)) {
        const { begin, causes, lost, isCounted } = cluster;
        scene.bar({ begin, end: begin }, { top, height }, colours.alert);
        const count =
            lost > 0 ? `${isCounted ? "" : "at least "}${countOf(lost, "event")} lost` : [];
        const name = [count, ...causes].flat().join(", ");
        const [left, width] = scene.extent(cluster);
        const [x, y] = [Math.max(left, 0) + LABEL_MARGIN, top + height / 2];
        if (scene.context.measureText(name).width + 4 * LABEL_MARGIN <= width)
            scene.tag(name, x, y, colours.ink);
    }
}
