// Replays the legal part of a forklift program. The grader has already judged it, so nothing is
// checked here, and going back to any operation is a quick run from the start.
(() => {
  const STEPS = { N: [-1, 0], W: [0, -1], S: [1, 0], E: [0, 1] };
  const TAPE = 24;
  const TRAIL = 40;
  const SECONDS_TO_WATCH = 120;

  class Run {
    constructor(columns, arrivals, program) {
      Object.assign(this, { columns, arrivals, program });
      this.strides = { N: -columns, W: -1, S: columns, E: 1 };
      this.rewind();
    }

    rewind() {
      this.floor = new Int16Array(this.arrivals.length + 1);
      this.offset = this.cell = this.held = this.taken = this.delivered = 0;
      this.trail = [0];
    }

    step() {
      const letter = this.program[this.offset++];
      if (letter === "L" || letter === "U") {
        const target = this.cell + this.strides[this.program[this.offset++]];
        [this.held, this.floor[target]] = [this.floor[target], this.held];
      } else if (letter === "P") {
        this.held = this.arrivals[this.taken++];
        this.trail = [0];
      } else if (letter === "D") {
        this.held = 0;
        this.delivered++;
        this.trail = [0];
      } else {
        this.trail.push((this.cell += this.strides[letter]));
      }
    }

    // An offset between the two letters of an operation stands for the start of that operation.
    seek(offset) {
      offset = Math.max(0, Math.min(offset, this.program.length));
      if (offset && "LU".includes(this.program[offset - 1])) offset--;
      if (offset < this.offset) this.rewind();
      while (this.offset < offset) this.step();
    }

    get ended() {
      return this.offset === this.program.length;
    }

    corner(cell) {
      return [10 * (cell % this.columns), 10 * Math.floor(cell / this.columns)];
    }
  }

  function svg(parent, name, attributes = {}) {
    const element = document.createElementNS("http://www.w3.org/2000/svg", name);
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
    return parent.appendChild(element);
  }

  // Returns a function that redraws the cells whose shipment has changed.
  function shipmentPainter(layer, run) {
    const cells = Array.from(run.floor, (_, cell) => {
      const [x, y] = run.corner(cell);
      const box = svg(layer, "rect", { x: x + 0.6, y: y + 0.6, width: 8.8, height: 8.8, rx: 1.2 });
      return { box, label: svg(layer, "text", { x: x + 5, y: y + 5 }), shown: -1 };
    });
    return () =>
      cells.forEach((view, cell) => {
        const shipment = run.floor[cell];
        if (shipment === view.shown) return;
        view.shown = shipment;
        view.label.textContent = shipment || "";
        view.box.style.fillOpacity = shipment ? 0.62 - (0.52 * shipment) / cells.length : 0;
      });
  }

  // A frame round the cell that the illegal operation needed, or a bar on the wall that it met.
  function faultMark(run, operation) {
    const [down, right] = STEPS[operation.at(-1)] ?? [0, 0];
    const [x, y] = run.corner(run.cell);
    const [left, top] = [x + 10 * right, y + 10 * down];
    const [lastLeft, lastTop] = run.corner(run.arrivals.length);
    if (left >= 0 && top >= 0 && left <= lastLeft && top <= lastTop) {
      return `M${left} ${top}h10v10h-10z`;
    }
    return `M${Math.max(x, left)} ${Math.max(y, top)}${down ? "h" : "v"}10`;
  }

  function statusText(run) {
    const count = run.arrivals.length;
    const coming = run.arrivals.slice(run.taken, run.taken + 8).join(", ");
    const progress =
      run.taken < count
        ? `Taken ${run.taken} of ${count}. Next: ${coming}${count - run.taken > 8 ? ", …" : "."}`
        : `Delivered ${run.delivered} of ${count}.`;
    const [offset, length] = [run.offset, run.program.length].map((n) => n.toLocaleString("en"));
    return `Offset ${offset} of ${length}.\n${progress}`;
  }

  function attach(root) {
    const part = (name) => root.querySelector(`.warehouse-${name}`);
    const { columns, arrivals, legal, rest } = root.dataset;
    const run = new Run(Number(columns), arrivals.split(" ").map(Number), legal);
    const text = legal + rest;
    const paintShipments = shipmentPainter(part("shipments"), run);
    const [slider, speed, playButton] = ["slider", "speed", "play"].map(part);
    let frame = null;

    function paint() {
      const { offset } = run;
      const operation = text.slice(offset, offset + ("LU".includes(text[offset]) ? 2 : 1));
      const stopped = run.ended && rest !== "";
      const centres = run.trail.slice(-TRAIL).map((cell) => run.corner(cell).map((n) => n + 5));
      const [before, current, after] = part("tape").children;
      paintShipments();
      part("forklift").setAttribute("transform", `translate(${run.corner(run.cell)})`);
      part("forklift").lastChild.textContent = run.held || "";
      part("trail").setAttribute("d", `M${centres.join("L")}`);
      part("fault").setAttribute("d", stopped ? faultMark(run, operation) : "");
      root.classList.toggle("warehouse-stopped", stopped);
      before.textContent = text.slice(Math.max(0, offset - TAPE), offset);
      current.textContent = operation;
      after.textContent = text.slice(offset + operation.length, offset + TAPE);
      part("status").textContent = statusText(run);
      slider.value = offset;
    }

    function pause() {
      cancelAnimationFrame(frame);
      frame = null;
      playButton.textContent = "Play";
    }

    function play() {
      if (run.ended) run.rewind();
      playButton.textContent = "Pause";
      let last = performance.now();
      let owed = 0;
      frame = requestAnimationFrame(function advance(now) {
        owed += (Math.min(now - last, 200) / 1000) * speed.value;
        last = now;
        for (; owed >= 1 && !run.ended; owed--) run.step();
        paint();
        if (run.ended || !root.isConnected) pause();
        else frame = requestAnimationFrame(advance);
      });
    }

    function show(offset) {
      pause();
      run.seek(offset);
      paint();
    }

    slider.max = legal.length;
    slider.oninput = () => {
      // One notch forward over a two-letter operation must not fall back to its start.
      const offset = Number(slider.value);
      show(offset > run.offset && "LU".includes(legal[offset - 1]) ? offset + 1 : offset);
    };
    playButton.onclick = () => (frame === null ? play() : pause());
    part("back").onclick = () => show(run.offset - 1);
    part("on").onclick = () => show(run.offset + ("LU".includes(legal[run.offset]) ? 2 : 1));
    part("jump")?.addEventListener("click", () => show(legal.length));
    speed.value = [...speed.options].find((o) => o.value * SECONDS_TO_WATCH >= legal.length).value;
    part("controls").hidden = legal === "";
    // A complete program opens on its full floor, and any other where it stops.
    const floorIsFull = legal.indexOf("U", legal.lastIndexOf("P")) + 2;
    show("complete" in root.dataset ? floorIsFull : legal.length);
  }

  (window.pargymDrawings ??= {}).warehouse = (container) =>
    container
      .querySelectorAll(".warehouse-replay:has(.warehouse-shipments:empty)")
      .forEach(attach);
})();
