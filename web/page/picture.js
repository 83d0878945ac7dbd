// The timeline as one picture, with its names, axis and legend.

import { byId, CANVAS_FONT, element } from "contrail/dom.js";
import { colours, LEGEND } from "contrail/palette.js";

/** @import { Timeline } from "contrail/timeline.js" */

const NAMES_WIDTH = 236;
const LINE = 24;

/** @param {CanvasRenderingContext2D} context @param {Timeline} timeline */
function drawNames(context, { placed, labels, scene }) {
    for (const { row, top, isPinned } of placed) {
        const middle = top + Math.min(row.height, LINE) / 2;
        const isInSight = isPinned
            ? middle > 0 && middle < labels.pinnedHeight
            : middle > labels.pinnedHeight && middle < scene.height;
        context.fillStyle = row.isHeading ? colours.faint : colours.ink;
        if (isInSight)
            context.fillText(
                `${row.label}  ${row.note}`,
                row.isHeading ? 6 : 16,
                middle,
                NAMES_WIDTH - 20,
            );
    }
}

/** @param {CanvasRenderingContext2D} context @param {number} top */
function drawLegend(context, top) {
    let x = 6;
    for (const [colour, name] of LEGEND) {
        context.fillStyle = colours[colour];
        context.fillRect(x, top + 6, 11, 11);
        context.fillStyle = colours.ink;
        context.fillText(name, x + 15, top + LINE / 2);
        x += context.measureText(name).width + 28;
    }
}

/** @param {Timeline} timeline */
export function drawPicture(timeline) {
    const { scene, trace } = timeline;
    const [width, height] = [NAMES_WIDTH + scene.width, scene.height + 3 * LINE];
    const canvas = element("canvas", {
        width: width * devicePixelRatio,
        height: height * devicePixelRatio,
    });
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(context, { font: CANVAS_FONT, textBaseline: "middle", fillStyle: colours.paper });
    context.fillRect(0, 0, width, height);
    context.fillStyle = colours.ink;
    context.fillText([trace.outline.title, ...trace.outline.cautions].join(" · "), 6, LINE / 2);
    const axis = /** @type {HTMLCanvasElement} */ (byId("axis"));
    context.drawImage(axis, NAMES_WIDTH, LINE, scene.width, LINE);
    context.translate(0, 2 * LINE);
    context.drawImage(scene.context.canvas, NAMES_WIDTH, 0, scene.width, scene.height);
    drawNames(context, timeline);
    drawLegend(context, scene.height);
    return canvas;
}
