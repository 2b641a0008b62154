/**
 * What write_explorer puts into the page. Arrays of numbers travel as little-endian base64.
 *
 * @typedef {[number, number]} Range
 * @typedef {{shape: number[], values: string, tints: number[][], range: Range}} PackedImage
 *
 * @typedef {object} PackedField A density over some of the axes, on a regular grid.
 * @property {number[]} axes
 * @property {Range[]} box
 * @property {number[]} sizes
 * @property {string} heights The square root of density / peak, in 16 bits.
 * @property {number} peak
 *
 * @typedef {object} Contour
 * @property {number} label
 * @property {number | null} coverage
 * @property {number} height Where the joint field meets it; 0 if it reaches beyond the grid.
 * @property {number} radius Of a standard Gaussian's contour with this label.
 *
 * @typedef {{letter: string, v: number[], mode: boolean, caption: string, note: string}} Landmark
 *
 * @typedef {object} PackedScene
 * @property {string} title
 * @property {PackedImage} measurement
 * @property {boolean} measured If false, `measurement` is only a thumbnail.
 * @property {PackedImage} x0
 * @property {string[]} directions
 * @property {{values: string, v: number[]} | null} truth
 * @property {Range[]} view
 * @property {{at: number, label: string}[][]} ticks
 * @property {PackedField} joint
 * @property {PackedField[]} pairs In three dimensions only.
 * @property {PackedField[]} marginals
 * @property {Contour[]} contours
 * @property {Landmark[]} landmarks
 * @property {number} modes
 * @property {number[]} sigma
 * @property {number} spread
 * @property {number} outside
 * @property {number | null} explained
 *
 * @typedef {{densityRamp: number[], signedRamp: number[], scenes: PackedScene[]}} Data
 */

/** @type {Data} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @param {string} base64 */
export function decode(base64) {
  const letters = atob(base64);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return bytes.buffer;
}

/** @param {string} base64 */
export const floats = (base64) => new Float32Array(decode(base64));

/** Where `x` lies in `range`, from 0 to 1. @param {Range} range @param {number} x */
export const fraction = ([low, high], x) => (x - low) / (high - low);

/** @param {Range} range @param {number} t */
export const between = ([low, high], t) => low + t * (high - low);

/** @param {Range} range @param {number} x */
export const clamp = ([low, high], x) => Math.min(high, Math.max(low, x));
