// Zooms into the field maps, and reads them under the pointer. field_map.py writes their data.
(() => {
  const TYPES = { float32: Float32Array, int16: Int16Array, uint16: Uint16Array, uint32: Uint32Array };
  // A triangle of six nodes is drawn as four straight ones. NODE_XI holds each node's reference coordinates.
  const PIECES = { 3: [[0, 1, 2]], 6: [[0, 3, 5], [3, 1, 4], [5, 4, 2], [3, 4, 5]] };
  const NODE_XI = [[0, 0], [1, 0], [0, 1], [0.5, 0], [0.5, 0.5], [0, 0.5]];
  const MAX_ZOOM = 2000, INK = "#1c2733", FONT = '"DejaVu Sans", Verdana, sans-serif';
  const HINT = "Point at the map to read values. To zoom, double-click, or click and use the wheel. Drag to pan.";

  const decoded = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  const fixed = (value, digits) => (Number(value.toFixed(digits)) + 0).toFixed(digits).replace("-", "−");
  const short = (value) => (value < 1e-9 ? "0" : String(Number(value.toPrecision(3))));

  function quadratic(w, u, v) {
    const r = 1 - u - v;
    w[0] = r * (2 * r - 1); w[1] = u * (2 * u - 1); w[2] = v * (2 * v - 1); w[3] = 4 * r * u; w[4] = 4 * u * v; w[5] = 4 * v * r;
    return w;
  }

  async function unpacked({ type, data }) {
    const stream = new Blob([decoded(data)]).stream().pipeThrough(new DecompressionStream("deflate"));
    const planes = new Uint8Array(await new Response(stream).arrayBuffer());
    const width = TYPES[type].BYTES_PER_ELEMENT, count = planes.length / width, bytes = new Uint8Array(planes.length);
    for (let b = 0; b < width; b++) for (let i = 0; i < count; i++) bytes[i * width + b] = planes[b * count + i];
    return new TYPES[type](bytes.buffer);
  }

  // The field on the plane, in mm from the lower left corner of the map.
  class Section {
    constructor(spec, arrays) {
      Object.assign(this, arrays, { nodes: spec.nodes, bendStep: spec.bendStep, weights: new Float64Array(6) });
      const [steps, least] = spec.fieldCode, phase = (spec.levels.phase * Math.PI) / 180, count = this.points.length / 2;
      this.field = Float32Array.from(arrays.field, (code) => spec.kv * least * Math.exp(code / steps));
      // The colours are averaged between cells, as in the picture. The values that are read out are not.
      const sums = new Float32Array(count), uses = new Float32Array(count);
      this.triangles.forEach((node, at) => {
        sums[node] += Math.sqrt(this.field[6 * Math.floor(at / this.nodes) + (at % this.nodes)]);
        uses[node]++;
      });
      this.smooth = sums.map((sum, node) => (sum / uses[node]) ** 2);
      this.instant = sums.map((_, n) => this.potential[2 * n] * Math.cos(phase) + this.potential[2 * n + 1] * Math.sin(phase));
      this.halves = [this.points];
      if (spec.mirror) {
        const [nx, ny, offset] = spec.mirror, p = this.points;
        this.halves.push(p.map((value, i) => value - 2 * (i % 2 ? ny : nx) * (nx * p[i & ~1] + ny * p[i | 1] + offset)));
      }
    }

    // Calls back for each point of a grid that lies in a triangle, with that triangle's weights set.
    scan(x0, y0, step, columns, rows, visit) {
      const { triangles, nodes, weights: w } = this;
      for (const p of this.halves) for (let at = 0; at < triangles.length; at += nodes) for (const piece of PIECES[nodes]) {
        const a = 2 * triangles[at + piece[0]], b = 2 * triangles[at + piece[1]], c = 2 * triangles[at + piece[2]];
        const ax = (p[a] - x0) / step, bx = (p[b] - x0) / step, cx = (p[c] - x0) / step;
        const ay = (y0 - p[a + 1]) / step, by = (y0 - p[b + 1]) / step, cy = (y0 - p[c + 1]) / step;
        const left = Math.max(0, Math.ceil(Math.min(ax, bx, cx) - 0.01)), right = Math.min(columns - 1, Math.max(ax, bx, cx) + 0.01);
        const top = Math.max(0, Math.ceil(Math.min(ay, by, cy) - 0.01)), bottom = Math.min(rows - 1, Math.max(ay, by, cy) + 0.01);
        const area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay);
        if (left > right || top > bottom || !area) continue;
        const A = NODE_XI[piece[0]], B = NODE_XI[piece[1]], C = NODE_XI[piece[2]];
        for (let y = top; y <= bottom; y++) for (let x = left; x <= right; x++) {
          const s = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / area, t = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / area;
          if (s < -1e-3 || t < -1e-3 || s + t > 1 + 1e-3) continue;
          const u = A[0] + s * (B[0] - A[0]) + t * (C[0] - A[0]), v = A[1] + s * (B[1] - A[1]) + t * (C[1] - A[1]), r = 1 - u - v;
          if (nodes === 3) { w[0] = r; w[1] = u; w[2] = v; } else quadratic(w, u, v);
          visit(y * columns + x, at, u, v);
        }
      }
    }

    // Returns the field [kV/cm] and the potential per volt applied, or null where nothing was solved.
    read(x, y) {
      let found = null;
      this.scan(x, y, 1e-4, 1, 1, (_, at, u, v) => {
        const curved = quadratic([], u, v), field = curved.reduce((sum, weight, n) => sum + weight * this.field[(6 * at) / this.nodes + n], 0);
        found = { field: Math.max(field, 0), real: 0, imag: 0 };
        for (let n = 0; n < this.nodes; n++) {
          const node = this.triangles[at + n], weight = this.weights[n];
          found.real += weight * this.potential[2 * node];
          found.imag += weight * this.potential[2 * node + 1];
          if (!this.bends) continue;
          found.real += curved[3 + n] * this.bendStep * this.bends[at + n];
          found.imag += curved[3 + n] * this.bendStep * this.bends[this.triangles.length + at + n];
        }
      });
      return found;
    }
  }

  class FieldMap {
    constructor(figure, spec, section) {
      Object.assign(this, { figure, spec, section, zoom: 1, low: [0, 0], colours: decoded(spec.colours) });
      for (const name of ["canvas", "output"]) this[name] = figure.querySelector(name);
      this.area = figure.querySelector(".area");
      const [left, bottom, width, height] = spec.frame.map((share) => `${100 * share}%`);
      Object.assign(this.area.style, { left, bottom, width, height });
      this.listen();
      this.output.textContent = HINT;
      figure.classList.add("live");
    }

    listen() {
      const { area, figure } = this, middle = () => this.low.map((low, i) => low + this.spec.size[i] / this.zoom / 2);
      const actions = { "+": () => this.scale(2, middle()), "-": () => this.scale(0.5, middle()), 0: () => this.scale(0, middle()) };
      for (const button of figure.querySelectorAll("button")) button.onclick = actions[button.value];
      let held = null;
      area.onpointerdown = (event) => {
        if (event.button) return;
        held = this.place(event);
        area.setPointerCapture(event.pointerId);
        this.show(held);
      };
      area.onpointerup = area.onpointercancel = () => (held = null);
      area.onpointermove = (event) => {
        if (held && this.zoom > 1) this.move(this.place(event).map((at, i) => this.low[i] + held[i] - at));
        this.show(this.place(event));
      };
      area.onpointerleave = (event) => { if (event.pointerType === "mouse") this.output.textContent = HINT; };
      area.ondblclick = (event) => this.scale(event.shiftKey ? 0.5 : 2, this.place(event));
      area.addEventListener("wheel", (event) => {
        // Until the reader clicks on this map, the wheel scrolls the page.
        const chosen = figure.contains(document.activeElement) && (this.zoom > 1 || event.deltaY < 0);
        if (!(chosen || event.ctrlKey || event.metaKey)) return;
        event.preventDefault();
        this.scale(Math.exp(-clamp(event.deltaY * (event.deltaMode ? 30 : 1), -150, 150) / 300), this.place(event));
        this.show(this.place(event));
      }, { passive: false });
      area.onkeydown = (event) => {
        const direction = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
        if (event.ctrlKey || event.metaKey) return;
        if (direction && this.zoom > 1) this.move(this.low.map((low, i) => low + (0.2 * direction[i] * this.spec.size[i]) / this.zoom));
        else if (event.key in actions) actions[event.key]();
        else return;
        event.preventDefault();
      };
      new ResizeObserver(() => this.move(this.low)).observe(this.canvas.parentElement);
    }

    place({ clientX, clientY }) {
      const box = this.area.getBoundingClientRect(), shares = [(clientX - box.left) / box.width, (box.bottom - clientY) / box.height];
      return shares.map((share, i) => this.low[i] + (share * this.spec.size[i]) / this.zoom);
    }

    scale(factor, about) {
      const before = this.zoom;
      this.zoom = clamp(before * factor, 1, MAX_ZOOM);
      this.move(about.map((at, i) => at - ((at - this.low[i]) * before) / this.zoom));
    }

    move(low) {
      this.low = low.map((value, i) => clamp(value, 0, this.spec.size[i] * (1 - 1 / this.zoom)));
      this.figure.classList.toggle("zoomed", this.zoom > 1);
      if (this.zoom > 1) this.frame ||= requestAnimationFrame(() => { this.frame = 0; this.draw(); });
    }

    show([x, y]) {
      const { origin, axes, size, kv, voltage, hasPhases } = this.spec, found = this.section.read(x, y);
      const digits = clamp(Math.ceil(-Math.log10(size[0] / this.zoom / this.area.clientWidth)), 2, 6);
      const point = origin.map((zero, i) => `${"xyz"[i]} = ${fixed(zero + x * axes[0][i] + y * axes[1][i], digits)}`);
      let values = "metal, or outside the model";
      if (found) {
        const phase = hasPhases ? ` ∠ ${fixed((Math.atan2(found.imag, found.real) * 180) / Math.PI, 0)}°` : "";
        const potential = short(kv * Math.hypot(found.real, found.imag));
        values = `|E| = ${short(found.field)} kV/cm, potential = ${potential} kV${phase}, at ${voltage}`;
      }
      this.output.textContent = `${point.join(", ")} mm: ${values}`;
    }

    // Paints over the picture's map and its two axes. The colour bar and the legend stay.
    draw() {
      const { canvas, spec } = this, box = canvas.parentElement.getBoundingClientRect(), ratio = Math.min(devicePixelRatio, 1.5);
      canvas.width = Math.round(box.width * ratio);
      canvas.height = Math.round(box.height * ratio);
      const pen = canvas.getContext("2d"), pt = canvas.width / spec.inches / 72, [fx, fy, fw, fh] = spec.frame;
      const [left, top, width, height] = [fx * canvas.width, (1 - fy - fh) * canvas.height, fw * canvas.width, fh * canvas.height].map(Math.round);
      if (!width || !height) return;
      const step = spec.size[0] / this.zoom / width;
      const toX = (x) => left + (x - this.low[0]) / step, toY = (y) => top + height - (y - this.low[1]) / step;
      pen.fillStyle = "#fff";
      pen.fillRect(0, 0, left + width + 8 * pt, top + height + 32 * pt);
      pen.fillRect(left + width, top + height + 6 * pt, 16 * pt, 12 * pt);
      pen.save();
      pen.beginPath();
      pen.rect(left, top, width, height);
      pen.clip();
      pen.beginPath();
      for (const [x, y] of spec.metal.outline) pen.lineTo(toX(x), toY(y));
      pen.fillStyle = spec.metal.colour;
      pen.fill();
      const image = pen.getImageData(left, top, width, height);
      this.paint(image, step);
      pen.putImageData(image, left, top);
      this.mark(pen, pt, toX, toY);
      pen.restore();
      this.drawAxes(pen, pt, { left, top, width, height }, toX, toY);
    }

    paint({ data, width, height }, step) {
      const { section, colours } = this, { triangles, weights, nodes, smooth, instant } = section, levels = this.spec.levels;
      const [low, high] = this.spec.range.map(Math.log), level = new Float32Array(width * height).fill(NaN);
      section.scan(this.low[0] + step / 2, this.low[1] + (height - 0.5) * step, step, width, height, (pixel, at) => {
        let field = 0, potential = 0;
        for (let n = 0; n < nodes; n++) {
          field += weights[n] * smooth[triangles[at + n]];
          potential += weights[n] * instant[triangles[at + n]];
        }
        const colour = 4 * clamp(Math.floor((256 * (Math.log(Math.max(field, 1e-30)) - low)) / (high - low)), 0, 255);
        for (let c = 0; c < 3; c++) data[4 * pixel + c] = colours[colour + c];
        level[pixel] = (potential - levels.low) / levels.step;
      });
      // A pixel is whitened by how near it lies to an equipotential, which the slope of the potential tells.
      const last = Math.round((levels.high - levels.low) / levels.step) - 1;
      for (let pixel = 0; pixel < level.length - width; pixel++) {
        const own = level[pixel], dx = level[pixel + (pixel % width ? -1 : 1)] - own, dy = level[pixel + width] - own;
        const white = 0.55 * (1 - Math.abs(own - clamp(Math.round(own), 1, last)) / Math.sqrt(dx * dx + dy * dy));
        if (white > 0) for (let c = 4 * pixel; c < 4 * pixel + 3; c++) data[c] += white * (255 - data[c]);
      }
    }

    mark(pen, pt, toX, toY) {
      let first = 0;
      pen.lineJoin = "round";
      for (const { colour, width, dashed, halo, dot, hollow, count } of this.spec.marks) {
        const line = new Path2D(), dots = new Path2D(), xy = this.section.marks.subarray(2 * first, 2 * (first += count));
        for (let i = 0, penUp = true; i < xy.length; i += 2) {
          const x = toX(xy[i]), y = toY(xy[i + 1]);
          if (!Number.isNaN(x)) line[penUp ? "moveTo" : "lineTo"](x, y);
          penUp = Number.isNaN(x);
          if (dot && !penUp) { dots.moveTo(x + (dot * pt) / 2, y); dots.arc(x, y, (dot * pt) / 2, 0, 2 * Math.PI); }
        }
        const stroke = (path, style, points, dashes = []) => {
          Object.assign(pen, { strokeStyle: style, lineWidth: points * pt }).setLineDash(dashes);
          pen.stroke(path);
        };
        if (width && halo) stroke(line, INK, width + 1);
        if (width) stroke(line, colour, width, dashed ? [3 * width * pt, 2 * width * pt] : []);
        if (!hollow) Object.assign(pen, { fillStyle: colour }).fill(dots);
        stroke(dots, hollow ? colour : INK, hollow ? 1.4 : 0.6);
      }
    }

    drawAxes(pen, pt, { left, top, width, height }, toX, toY) {
      const { corner, size, labels } = this.spec, bottom = top + height;
      Object.assign(pen, { font: `${8.5 * pt}px ${FONT}`, fillStyle: "#46515d", strokeStyle: "#66717d", lineWidth: 0.7 * pt });
      pen.strokeRect(left, top, width, height);
      let widest = 0;
      for (const i of [0, 1]) {
        const span = size[i] / this.zoom, from = corner[i] + this.low[i], rough = span / Math.max(2, (i ? height : width) / pt / 48);
        const power = 10 ** Math.floor(Math.log10(rough)), gap = power * [1, 2, 5, 10].find((each) => each * power >= rough);
        Object.assign(pen, i ? { textAlign: "right", textBaseline: "middle" } : { textAlign: "center", textBaseline: "top" });
        for (let n = Math.ceil(from / gap); n * gap <= from + span; n++) {
          const text = fixed(n * gap, Math.max(0, -Math.floor(Math.log10(gap) + 1e-9))), at = (i ? toY : toX)(n * gap - corner[i]);
          pen.fillRect(...(i ? [left - 3.5 * pt, at, 3.5 * pt, 0.8 * pt] : [at, bottom, 0.8 * pt, 3.5 * pt]));
          pen.fillText(text, ...(i ? [left - 6 * pt, at] : [at, bottom + 7 * pt]));
          if (i) widest = Math.max(widest, pen.measureText(text).width);
        }
      }
      Object.assign(pen, { fillStyle: INK, textAlign: "center", textBaseline: "top" }).fillText(labels[0], left + width / 2, bottom + 20 * pt);
      pen.rotate(-Math.PI / 2);
      pen.fillText(labels[1], -top - height / 2, Math.max(0, left - widest - 20 * pt));
    }
  }

  for (const figure of document.querySelectorAll("figure.map")) {
    const spec = JSON.parse(figure.querySelector(".map-data").textContent);
    Promise.all(Object.entries(spec.arrays).map(async ([name, array]) => [name, await unpacked(array)])).then(
      (arrays) => new FieldMap(figure, spec, new Section(spec, Object.fromEntries(arrays))),
    );
  }
})();
