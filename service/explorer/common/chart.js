// A BokehJS figure in the page's style.

export const INK = "#1d2533";
const MUTED = "#5b6575";
const LINE = "#e0e4ea";

export class Chart {
  #inputs = null;
  #isRemoved = false;

  /**
   * Make one with `kept`, and put its `element` in the page. `properties` are that element's. `titles` are the
   * axes' own; null leaves an axis out.
   */
  constructor(properties, titles, options = {}) {
    this.element = Object.assign(document.createElement("div"), { className: "chart" }, properties);
    // By then it has its layers, and is in the page.
    queueMicrotask(() => this.#show());
    this.figure = Bokeh.Plotting.figure({
      tools: [],
      toolbar_location: null,
      sizing_mode: "stretch_both",
      outline_line_color: null,
      ...options,
    });
    this.figure.grid.grid_line_color = "#f1f3f6";
    [this.figure.xaxes[0], this.figure.yaxes[0]].forEach((axis, place) =>
      axis.setv({
        visible: titles[place] !== null,
        // A plain string could be read as TeX.
        axis_label: titles[place] ? new Bokeh.PlainText({ text: titles[place] }) : null,
        axis_label_text_color: MUTED,
        axis_label_text_font_size: "12px",
        axis_label_text_font_style: "normal",
        axis_line_color: LINE,
        major_label_text_color: MUTED,
        major_tick_line_color: LINE,
        minor_tick_line_color: null,
      }),
    );
  }

  /** Draws a glyph whose `columns` come from the source that is returned. */
  layer(glyph, columns, style = {}) {
    const source = new Bokeh.ColumnDataSource({
      data: Object.fromEntries(columns.map((name) => [name, []])),
    });
    const fields = Object.fromEntries(columns.map((field) => [field, { field }]));
    this.figure.add_glyph(new Bokeh[glyph]({ ...fields, ...style }), source);
    return source;
  }

  async #show() {
    const holder = this.element.appendChild(document.createElement("div"));
    this.view = await Bokeh.Plotting.show(this.figure, holder);
    if (this.#isRemoved) this.remove();
  }

  /** Calls `draw` with these inputs, unless they are those of the last call: the page is drawn often. */
  update(...inputs) {
    if (!this.#inputs || inputs.some((input, at) => input !== this.#inputs[at])) this.draw(...inputs);
    this.#inputs = inputs;
    return this.element;
  }

  remove() {
    this.#isRemoved = true;
    if (!this.view) return;
    this.view.remove();
    this.figure.document?.clear();
  }

  /** The pointer's place in the figure, in pixels. */
  pixels(event) {
    const box = this.element.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  }

  get scales() {
    return [this.view.frame.x_scale, this.view.frame.y_scale];
  }
}

/**
 * Calls `drag` for each move of a pressed pointer and `drop` at its end, both with the press too. Calls `click`
 * for a press that stays where it is.
 */
export function watchPointer(element, { click, drag, drop, hover }) {
  let pressed = null;
  element.onpointerdown = (event) => (pressed = event.button ? null : { event, moved: false });
  element.onpointermove = (event) => {
    if (!pressed || !event.buttons) return hover?.(event);
    pressed.moved ||= Math.hypot(event.x - pressed.event.x, event.y - pressed.event.y) > 3;
    if (pressed.moved && drag) {
      element.setPointerCapture(event.pointerId);
      drag(event, pressed.event);
    }
  };
  element.onpointerup = (event) => {
    if (pressed && !pressed.moved) click(event);
    else if (pressed) drop?.(event, pressed.event);
    pressed = null;
  };
}
