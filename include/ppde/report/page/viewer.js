/** @import { Mark } from "./map.js" */
/** @import { Look } from "./pixels.js" */
/** @import { Scene } from "./scene.js" */
import { controlContrast } from "./contrast.js";
import { between, clamp, floats } from "./data.js";
import { find, indexed, input, make, numeral, part, percent, place, press, tile } from "./dom.js";
import { Field } from "./field.js";
import { Chart, paintField } from "./map.js";
import { blank, paintImage, paintSigned } from "./pixels.js";
import { saveNpy, savePng } from "./save.js";
import { showTrust } from "./trust.js";

/** Shows one scene and follows the reader through it. It takes over the page's controls. */
export class Viewer {
  /** @param {Scene} scene */
  constructor(scene) {
    const { packed } = scene;
    this.scene = scene;
    this.view = packed.view;
    /** The point that is shown. */
    this.v = packed.landmarks[0].v;
    /** The last point chosen on purpose: the view returns to it when the mouse leaves the map. */
    this.held = this.v;
    /** @type {number[][]} */
    this.pins = [];
    /** @type {Look} */
    this.look = packed.x0;
    this.reference = scene.x0;
    this.chart = new Chart(scene, [0, 1].slice(0, this.view.length));
    this.sliders = this.#makeSliders();

    document.title = `${packed.title} · Posterior explorer`;
    part("title").textContent = packed.title;
    const peaks = packed.modes > 1 ? `are ${packed.modes} modes` : "is one mode";
    const role = packed.measured ? "restores this measurement" : "is a restoration";
    part("lead").textContent = `Each point of the map ${role}; brighter is likelier. There ${peaks}.`;
    part("question").ariaLabel = packed.measured ? "The measurement" : "The mean estimate";
    part("formula").textContent =
      `Restoration = x₀${this.view.map((_, k) => ` + ${indexed("v", k)}${indexed("w", k)}`).join("")}`;
    part("truth-switch").hidden = packed.truth === null;
    showTrust(scene);
    this.#showPairs();
    this.#listen();
    this.#offerReferences(0);
    controlContrast(scene, (look) => {
      this.look = look;
      this.#showParts();
      this.#showPoints();
      this.#show(this.v);
    });
    this.#drawChart();
  }

  /** @param {number[]} v */
  #show(v) {
    const { scene, view, chart } = this;
    const newSlice = v[chart.depth] !== this.v[chart.depth];
    this.v = v;
    if (newSlice) this.#drawChart();
    place(part("cursor"), ...chart.locate(v));
    for (const [k, { slider, value }] of this.sliders.entries()) {
      slider.valueAsNumber = v[k];
      value.textContent = numeral(v[k], view[k]);
    }

    const image = scene.restore(v);
    paintImage(find("restoration", HTMLCanvasElement), image, this.look);
    const { reference } = this;
    for (let i = 0; i < image.length; i++) image[i] -= reference[i];
    const limit = Math.max(...scene.reaches.map((reach, k) => (reach * (view[k][1] - view[k][0])) / 3));
    paintSigned(find("difference", HTMLCanvasElement), image, this.look, limit);

    const around = scene.contourAround(v);
    part("region").textContent = around ? `Inside the ${percent(around)} contour` : "Outside every contour";
    part("relative").textContent = `${percent(scene.joint.relative(v))} of the peak density`;
    part("position").textContent = `v = (${v.map((x, k) => numeral(x, view[k])).join(", ")})`;
  }

  /** @param {number[]} v */
  #hold(v) {
    this.held = v;
    this.#show(v);
  }

  #drawChart() {
    const { landmarks, truth } = this.scene.packed;
    /** @type {Mark[]} */
    const marks = [
      ...landmarks.map(({ letter, mode, v }) => ({ text: letter, kind: mode ? "badge" : "badge minor", v })),
      ...this.pins.map((v, i) => ({ text: String(i + 1), kind: "badge pin", v })),
    ];
    if (truth && input("show-truth").checked) marks.push({ text: "", kind: "truth", v: truth.v });
    this.chart.draw(this.v, marks);
    place(part("cursor"), ...this.chart.locate(this.v));
    for (const [k, { row }] of this.sliders.entries())
      row.hidden = this.view.length > 1 && k !== this.chart.depth;
  }

  #makeSliders() {
    const sliders = this.view.map(([min, max], k) => {
      const slider = Object.assign(make("input"), { type: "range", min, max, step: "any" });
      slider.oninput = () => this.#hold(this.v.with(k, slider.valueAsNumber));
      const value = make("output");
      return { slider, value, row: make("label", "", indexed("v", k), slider, value) };
    });
    part("sliders").replaceChildren(...sliders.map(({ row }) => row));
    return sliders;
  }

  #showPairs() {
    const buttons = this.scene.packed.pairs.map((pair, i) => {
      const canvas = blank();
      paintField(canvas, new Field(pair), this.view, pair.axes, this.v, 128);
      const note = `slices along ${indexed("v", 3 - pair.axes[0] - pair.axes[1])}`;
      return tile([canvas], pair.axes.map((k) => indexed("v", k)).join(", "), note, () => {
        this.chart = new Chart(this.scene, pair.axes);
        this.#drawChart();
        press(buttons, i);
      });
    });
    press(buttons, 0);
    part("pairs").replaceChildren(...buttons);
    part("pairs").hidden = buttons.length === 0;
  }

  #showParts() {
    const { scene, look } = this;
    const { measurement } = scene.packed;
    const alike =
      String([measurement.shape[0], measurement.range]) === String([look.shape[0], scene.packed.x0.range]);
    const measured = alike ? { ...look, shape: measurement.shape } : measurement;
    const y = floats(measurement.values);
    paintImage(find("question", HTMLCanvasElement), y, measured);
    part("parts").replaceChildren(
      ...(scene.packed.measured ? [tile([paintImage(blank(), y, measured)], "y", "measurement")] : []),
      tile([paintImage(blank(), scene.x0, look)], "x₀", "mean estimate"),
      ...scene.directions.map((w, k) =>
        tile([paintSigned(blank(), w, look, scene.reaches[k])], indexed("w", k), "direction"),
      ),
      ...(scene.truth ? [tile([paintImage(blank(), scene.truth, look)], "x", "truth")] : []),
    );
  }

  #showPoints() {
    /** @param {number[]} v @param {HTMLElement} badge @param {string} caption @param {string} note */
    const point = (v, badge, caption, note) =>
      tile([paintImage(blank(), this.scene.restore(v), this.look), badge], caption, note, () =>
        this.#hold(v),
      );
    part("landmarks").replaceChildren(
      ...this.scene.packed.landmarks.map(({ v, letter, mode, caption, note }) =>
        point(v, make("span", mode ? "badge" : "badge minor", letter), caption, note),
      ),
      ...this.pins.map((v, i) => {
        const note = `${percent(this.scene.joint.relative(v))} of peak`;
        return point(v, make("span", "badge pin", String(i + 1)), `Pin ${i + 1}`, note);
      }),
    );
    part("clear").hidden = this.pins.length === 0;
  }

  /** @param {number} chosen A place in the menu; negative ones count from its end. */
  #offerReferences(chosen) {
    const { scene } = this;
    const { truth } = scene;
    const choices = [
      { name: "x₀", image: () => scene.x0 },
      ...(truth ? [{ name: "truth", image: () => truth }] : []),
      ...scene.packed.landmarks.map(({ letter, v }) => ({ name: letter, image: () => scene.restore(v) })),
      ...this.pins.map((v, i) => ({ name: `pin ${i + 1}`, image: () => scene.restore(v) })),
    ];
    const menu = find("reference", HTMLSelectElement);
    menu.replaceChildren(...choices.map(({ name }) => new Option(name)));
    menu.selectedIndex = (chosen + choices.length) % choices.length;
    this.reference = choices[menu.selectedIndex].image();
    menu.onchange = () => {
      this.reference = choices[menu.selectedIndex].image();
      this.#show(this.v);
    };
  }

  /** @param {number[][]} pins */
  #setPins(pins) {
    this.pins = pins;
    this.#offerReferences(pins.length > 0 ? -1 : 0);
    this.#showPoints();
    this.#drawChart();
    this.#hold(this.v);
  }

  #pin() {
    this.#setPins([...this.pins.filter((pin) => String(pin) !== String(this.v)), this.v]);
  }

  /** @param {PointerEvent} event */
  #under(event) {
    const { left, bottom, width, height } = part("map").getBoundingClientRect();
    const at = [(event.clientX - left) / width, (bottom - event.clientY) / height];
    const v = [...this.v];
    for (const [side, k] of this.chart.axes.entries()) v[k] = between(this.view[k], clamp([0, 1], at[side]));
    return v;
  }

  /** @param {KeyboardEvent} event @returns {boolean} Whether the key was ours. */
  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return false;
    const arrow = ["ArrowLeft", "ArrowRight", "ArrowDown", "ArrowUp", "PageDown", "PageUp"].indexOf(
      event.key,
    );
    const axis = [...this.chart.axes, this.chart.depth][arrow >> 1] ?? -1;
    const landmark = this.scene.packed.landmarks.find(({ letter }) => letter === event.key.toUpperCase());
    if (axis >= 0) {
      const range = this.view[axis];
      const step = (arrow % 2 ? 1 : -1) * (range[1] - range[0]) * (event.shiftKey ? 0.1 : 0.01);
      this.#hold(this.v.with(axis, clamp(range, this.v[axis] + step)));
    } else if (landmark) this.#hold(landmark.v);
    else if (event.key === "Enter" || event.key === " ") this.#pin();
    else return false;
    return true;
  }

  #listen() {
    const map = part("map");
    map.onpointermove = (event) => {
      if (event.pointerType === "mouse") this.#show(this.#under(event));
      else this.#hold(this.#under(event));
    };
    map.onpointerdown = (event) => {
      this.#hold(this.#under(event));
      if (event.pointerType === "mouse" && event.button === 0) this.#pin();
    };
    map.onpointerleave = () => this.#show(this.held);
    map.onkeydown = (event) => {
      if (this.#press(event)) event.preventDefault();
    };
    for (const layer of ["contours", "gaussian", "truth"])
      input(`show-${layer}`).onchange = () => this.#drawChart();
    part("pin").onclick = () => this.#pin();
    part("clear").onclick = () => this.#setPins([]);
    const name = () => `restoration_${this.v.map((x) => x.toPrecision(4)).join("_")}`;
    part("save-png").onclick = () => savePng(find("restoration", HTMLCanvasElement), name());
    part("save-npy").onclick = () => saveNpy(this.scene.restore(this.v), this.look.shape, name());
  }
}
