// What the server sends: features/classroom/views.py and screen.py.

/** @typedef {{ id: string, xyxy: number[], style: string, caption: string, grip?: string }} Drawn */
/** @typedef {{ type: "Slide", title: string, low: number, high: number, step: number, start: number, scores: Record<string, number> }} Slide */
/** @typedef {{ type: "Choose", boxes: string[], options: string[] }} Choose */
/** @typedef {{ text: string, hint: string, boxes: Drawn[], input: Slide | Choose | { type: "Draw" }, dot: number[] | null }} Prompt */
/** @typedef {{ type: "Histogram", title: string, low: number, high: number, counts: number[], right: number[][] }} Histogram */
/** @typedef {{ type: "Votes", boxes: string[], options: string[], counts: number[][], right: number[] }} Votes */
/**
 * @typedef {object} Result
 * @property {string} answer
 * @property {string} reason
 * @property {Histogram | Votes} spread
 * @property {Drawn[]} boxes
 * @property {string[][]} overlays
 * @property {[number[], boolean | null][]} drawn
 * @property {string} tally
 * @property {{ what: string, why: string } | null} mistake
 */
/** @typedef {{ feedback: string, is_right: boolean | null }} Grade */
/** @typedef {{ frame: number[], prompt: Prompt, result: Result | null, answer?: number[] | null, grade?: Grade | null }} Question */
/** @typedef {{ id: string, photo: string | null, question?: Question, lesson?: any }} Step */
/** @typedef {{ id: string, title: string, answered?: number, revealed?: boolean }} ListedStep */
/** @typedef {{ revision: number, ended?: boolean, free: boolean, students: number, steps: ListedStep[], step: Step | null }} View */

export {};
