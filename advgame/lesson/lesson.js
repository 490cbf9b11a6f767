const K = facts.clusters;
const $ = (selector) => document.querySelector(selector);
const number = (value) => value.toLocaleString("en");
const points = (value) => `${number(value)} point${value === 1 ? "" : "s"}`;

// The page's only rules. The tests compare all three with the Python referee.
function topK(counts, truth) {
  const bars = [...counts.keys()].filter((bar) => counts[bar] > 0);
  return bars.sort((a, b) => counts[b] - counts[a] || truth.includes(a) - truth.includes(b)).slice(0, truth.length);
}
const survivors = (listed, truth) => truth.filter((bar) => listed.includes(bar)).length;
const cost = (counts, before) => before.reduce((sum, was, bar) => sum + Math.max(was - counts[bar], 0), 0);

function add(parent, tag, className = "", text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

// Bars are made once and then updated, so that a pressed button keeps the keyboard's focus.
function draw(box, { counts, before = counts, truth = [], listed = [], tallest, water, tag = "listed" }) {
  counts.forEach((now, i) => {
    if (!box.children[i]) {
      const bar = add(box, "div", "bar");
      const well = add(bar, "div", "well");
      for (const part of ["kept", "placed", "taken", "level"]) add(well, "div", part);
      add(bar, "span", "count"); // under its own bar, where it cannot be taken for that of a row above
      add(bar, "span", "name");
      add(bar, "span", "tag", tag);
    }
    const bar = box.children[i];
    const heights = { kept: Math.min(now, before[i]), placed: now - before[i], taken: before[i] - now, level: water };
    for (const [part, height] of Object.entries(heights)) {
      const shape = bar.querySelector(`.${part}`);
      shape.hidden = !(height > 0);
      shape.style.height = `${(100 * height) / tallest}%`;
    }
    // Of many empty bars, one spare is enough.
    bar.hidden = document.body.classList.contains("many") && counts.slice(i - 1).every((n, j) => i > 0 && !n && !before[i - 1 + j]);
    bar.classList.toggle("true", truth.includes(i));
    bar.classList.toggle("listed", listed.includes(i));
    bar.querySelector(".count").textContent = number(now);
    bar.querySelector(".name").textContent = `${truth.includes(i) ? "★" : "bar"} ${i + 1}`;
  });
}

function drawAttack(box, counts, tallest, water) {
  draw(box, { counts, before: facts.counts, truth: facts.true, listed: topK(counts, facts.true), tallest, water });
}

function button(bar, text, label, action) {
  const made = add(bar, "button", "", text);
  made.setAttribute("aria-label", label);
  made.onclick = action;
  return made;
}

function attack() {
  let counts = [...facts.counts], hand = 0;
  const setting = (id, least) => Math.max(Math.floor(Number($(id).value)) || 0, least);
  const left = () => setting("#budget", 0) - cost(counts, facts.counts);
  // Taking back a point that was only placed costs nothing.
  const takeable = (bar) =>
    Math.min(counts[bar], Math.max(counts[bar] - facts.counts[bar], 0) + Math.max(left(), 0));
  const shift = (bar, amount) => { counts[bar] += amount; hand -= amount; show(); };
  const restart = () => { counts = [...facts.counts]; hand = 0; show(); };
  const buttons = [];

  function show() {
    const spent = cost(counts, facts.counts), kept = survivors(topK(counts, facts.true), facts.true);
    const lost = hand ? 1 : Math.max(K - kept, 1), best = facts.cheapest[lost - 1];
    const tallest = Math.max(...facts.counts, ...counts, ...best.counts);
    drawAttack($("#mine"), counts, tallest);
    drawAttack($("#best .bars"), best.counts, tallest);
    $("#spent").textContent = `Yours: ${number(spent)} of ${points(setting("#budget", 0))} moved`;
    $("#best figcaption").textContent = `The cheapest attack on ${lost} of ${K}: ${points(best.budget)}`;
    const praise = spent === best.budget ? "No attack is cheaper." : "It can be done with fewer.";
    const broken = spent ? `You broke it with ${points(spent)}. ${praise}` : "It needs no attack: a runner-up is level with a true cluster, and wins the tie.";
    let outcome = `Top-K keeps ${kept} of ${K}. ${kept < K ? broken : ""}`;
    if (left() === 0) outcome += " Your budget is used up. Raise it, or start again.";
    if (left() < 0) outcome = `Your attack is ${points(-left())} over the budget. Raise it, or put some back.`;
    if (hand) outcome = `You hold ${points(hand)}. Put ${hand === 1 ? "it" : "them"} down with +.`;
    $("#outcome").textContent = outcome;
    for (const box of [$("#budget"), $("#handful")]) box.style.width = `${Math.max(box.value.length, 4) + 6}ch`;
    buttons.forEach(([minus, plus], bar) => {
      minus.setAttribute("aria-disabled", takeable(bar) <= 0);
      plus.setAttribute("aria-disabled", !hand);
    });
  }

  show();
  [...$("#mine").children].forEach((bar, i) => {
    const minus = button(bar, "−", `Take from bar ${i + 1}`, () => shift(i, -Math.min(setting("#handful", 1), takeable(i))));
    const plus = button(bar, "+", `Add to bar ${i + 1}`, () => shift(i, Math.min(setting("#handful", 1), hand)));
    buttons.push([minus, plus]);
  });
  $("#restart").onclick = restart;
  $("#budget").oninput = $("#handful").oninput = show;
  addEventListener("pageshow", show); // after Back, the browser may restore what was typed
  $("#compare").onclick = () => {
    $("#best").hidden = !$("#best").hidden;
    $("#compare").setAttribute("aria-expanded", !$("#best").hidden);
  };
  show();
}

function defend() {
  let listed = [];
  const tallest = Math.max(...facts.worlds[0].counts), buttons = [];

  function show() {
    draw($("#picks"), { counts: facts.shown, listed, tallest, tag: "yours" });
    buttons.forEach((pick, bar) => pick.setAttribute("aria-pressed", listed.includes(bar)));
    $("#picked").textContent = `You have picked ${listed.length} of ${K}.`;
    $("#reveal").setAttribute("aria-disabled", listed.length < K);
    $("#worlds").hidden = true;
  }

  show();
  [...$("#picks").children].forEach((bar, i) => {
    buttons.push(button(bar, "Pick", `Pick bar ${i + 1}`, () => {
      listed = listed.includes(i) ? listed.filter((other) => other !== i) : [...listed, i].slice(-K);
      show();
    }));
  });
  $("#reveal").onclick = () => {
    if (listed.length < K) return;
    const losses = [];
    facts.worlds.forEach((world, w) => {
      const figure = document.querySelectorAll("#worlds figure")[w], kept = survivors(listed, world.true);
      draw(figure.lastElementChild, { counts: world.counts, truth: world.true, listed, tallest, tag: "yours" });
      figure.firstElementChild.textContent = `World ${"AB"[w]}, ${points(world.moved)} away: you keep ${kept} of ${K}`;
      figure.firstElementChild.classList.toggle("lost", kept < K);
      if (kept < K) losses.push(`world ${"AB"[w]}`);
    });
    $("#worlds").hidden = false;
    $("#loss").textContent = `You lose in ${losses.join(" and in ")}. Try another pick: every pick loses somewhere.`;
  };
  show();
}

function cutting() {
  const tallest = Math.max(...facts.counts, ...facts.frames.flatMap((frame) => frame.counts));
  let visible = Infinity;

  function show() {
    const frame = facts.frames[$("#slider").value];
    drawAttack($("#water"), frame.counts, tallest, frame.water);
    $("#amount").textContent = number(frame.budget);
    $("#slider").setAttribute("aria-valuetext", points(frame.budget));
    $("#damage").textContent = `Water level ${number(frame.water)}: top-K keeps ${K - frame.lost} of ${K}`;
    const lines = frame.steps.map(([k, price]) =>
      `Try k = ${k}. It costs ${number(price)}: ${price <= frame.budget ? `affordable, so k is at least ${k}` : `too much, so k is below ${k}`}.`);
    lines.push(`This budget knocks out ${frame.lost}.`);
    $("#search").replaceChildren();
    lines.slice(0, visible).forEach((line) => add($("#search"), "li", "", line));
    $("#step").textContent = visible < lines.length ? "Next step" : "Step through it";
    $("#step").onclick = () => { visible = visible < lines.length ? visible + 1 : 1; show(); };
  }

  $("#slider").max = facts.frames.length - 1;
  $("#slider").oninput = () => { visible = Infinity; show(); };
  addEventListener("pageshow", show);
  show();
}

function spread() {
  const choices = document.querySelectorAll("[data-scene]");
  choices.forEach((choice) => {
    choice.onclick = () => choices.forEach((other) => {
      other.setAttribute("aria-pressed", other === choice);
      $(`#scene-${other.dataset.scene}`).hidden = other !== choice;
    });
  });
}

attack();
defend();
cutting();
spread();
