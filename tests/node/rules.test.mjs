// Rules, passes and groups in JavaScript.
import assert from "node:assert/strict";
import { test } from "node:test";

import { load, passes, vocabulary } from "graphlathe";

const { addParameter, any, constant, newParameter, newTensor, noneOf, oneOf, op, rest, scalar } = vocabulary;
const { pass, PassGroup, replaceWith, rule } = vocabulary;

/** @param {string} body */
const modelOf = (body) =>
  load({
    text: `<ir_version: 9, opset_import: ["" : 18, "acme" : 1]>
      g (float[N,4] x, float[N,4] u, bool c) => (y) <float two = {2}, int64[2] flat = {-1, 2}> { ${body} }`,
  });

/**
 * The lines of a model's nodes.
 * @param {import("graphlathe").Model} model
 */
async function nodesOf(model) {
  const lines = (await model.text()).split("\n").map((line) => line.trim());
  return lines.filter((line) => /^[\w, ]+ = [\w.]*[A-Z]/.test(line)).join("; ");
}

/**
 * Runs one rule and nothing else.
 * @template {string} V
 * @template {string} L
 * @param {string} body
 * @param {import("graphlathe").Pattern<V, L>} pattern
 * @param {import("graphlathe").Rewrite<NoInfer<V>, NoInfer<L>>} rewrite
 */
async function apply(body, pattern, rewrite) {
  const rules = [new PassGroup("group", [rule({ name: "mine", pattern, rewrite })], { once: true })];
  const { model, report } = await (await modelOf(body)).optimize({ rules, passes: ["mine"], log: true });
  await (await load(await model.bytes())).inspect();
  return { model, report, nodes: await nodesOf(model) };
}

/**
 * Each way in which the pattern matches, as the names of the values that it binds.
 * @param {import("graphlathe").Pattern} pattern
 * @param {string} body
 */
async function matches(pattern, body) {
  /** @type {string[]} */
  const found = [];
  const { report } = await apply(body, pattern, (match, rw) => {
    const namesOf = (/** @type {unknown} */ bound) =>
      /** @type {({ name: string } | null)[]} */ ([bound].flat()).map((value) => value?.name).join();
    found.push(
      Object.entries(match)
        .map(([name, bound]) => `${name}=${namesOf(bound)}`)
        .join(" "),
    );
    return rw.decline("only looking");
  });
  assert.equal(report.failedRules, undefined);
  return found;
}

test("has every word of the patterns, each with a near miss", async () => {
  const same = op("Mul", any("a"), any("a"));
  const other = any("b").where((value, { a }) => value !== a);
  const twice = op("*", op("*", any("a")).opAs("f")).opAs("f");
  const either = op("Add", oneOf(op("Neg", any("a")), any("a")), any("a"));
  /** @type {[import("graphlathe").Pattern, string, string[]][]} */
  const cases = [
    [same, "y = Mul (x, x)", ["a=x"]],
    [same, "y = Mul (x, u)", []],
    [op("Add|Sub", any("a"), other), "y = Sub (x, u)", ["a=x b=u"]],
    [op("Add|Sub", any("a"), other), "y = Sub (x, x)", []],
    [op("Mul", any("a"), constant("k")), "y = Mul (two, x)", []],
    [op("Mul", any("a"), constant("k")).commuted(), "y = Mul (two, x)", ["a=x k=two"]],
    [op("Mul", any("a"), any("b")).commuted(), "y = Mul (x, u)", ["a=x b=u", "a=u b=x"]],
    [op("Mul", any("a"), scalar(2)), "y = Mul (x, two)", ["a=x"]],
    [op("Mul", any("a"), scalar(3)), "y = Mul (x, two)", []],
    [op("Sum", any("a"), rest("more"), any("z")), "y = Sum (x, u, two, x)", ["a=x more=u,two z=x"]],
    [
      op(
        "Sum",
        rest("all").where((value) => value.isInput),
      ),
      "y = Sum (x, two)",
      [],
    ],
    [op("Clip", any(), rest("ends")), "y = Clip (x, , two)", ["ends=,two"]],
    [op("Sum").as("y"), "y = Sum (x, u, x)", ["y=y"]],
    [twice, "a = Abs (x) y = Abs (a)", ["f=y a=x"]],
    [twice, "a = Neg (x) y = Abs (a)", []],
    [either, "n = Neg (x) y = Add (n, n)", ["a=n"]],
    [op("Abs", noneOf(op("Neg"), constant()).as("a")), "y = Abs (x)", ["a=x"]],
    [op("Abs", noneOf(op("Neg"), constant()).as("a")), "n = Neg (x) y = Abs (n)", []],
    [op("Elu", any("a")).with({ alpha: 1 }), "y = Elu (x)", ["a=x"]],
    [op("Elu", any("a")).with({ alpha: 1 }), "y = Elu <alpha = 2.0> (x)", []],
    [op("Cast", any("a")).with({ to: "float16" }), "y = Cast <to = 10> (x)", ["a=x"]],
    [op("acme.Op", any("a")), "y = acme.Op (x)", ["a=x"]],
  ];
  for (const [pattern, body, wanted] of cases) assert.deepEqual(await matches(pattern, body), wanted, body);
});

test("builds targets: matched ops, lists, numbers, tensors and parameters", async () => {
  const swapped = await apply(
    "y = Concat <axis = 1> (x, u, u)",
    op("Concat", any("a"), rest("more")).opAs("f"),
    (match, rw) =>
      match.a.name === "x" ? replaceWith(op("*", rest("more"), any("a")).opAs("f"))(match, rw) : undefined,
  );
  assert.equal(swapped.nodes, "y = Concat <axis = 1> (u, u, x)");
  const half = newTensor({ dims: [], data: [0.5] });
  const power = await apply(
    "y = Sqrt (x)",
    op("Sqrt", any("a")),
    replaceWith(op("Pow", op("Pow", any("a"), scalar(1)), half)),
  );
  assert.match(await power.model.text(), /int64 \w+ = \{1\},\s+float \w+ = \{0.5\}/);
  assert.deepEqual(power.report.after.ops, { Pow: 2 });

  const slope = newParameter("slope", { dims: [1], data: Float32Array.of(0) }, { trainable: true });
  const learn = rule({
    name: "learn",
    pattern: op("Relu", any("a")),
    rewrite: replaceWith(op("PRelu", any("a"), slope)),
  });
  const model = await modelOf("a = Relu (x) b = Relu (u) y = Add (a, b)");
  const weights = async (/** @type {import("graphlathe").Extension[]} */ rules) =>
    (await (await model.optimize({ rules })).model.inspect()).largestWeights.map(({ name }) => name);
  assert.equal(new Set(await weights([learn])).size, 2);
  assert.deepEqual(await weights([addParameter(slope), learn]), ["slope"]);
});

test("shows types, shapes, contents, attributes and neighbours", async () => {
  const body = "s = Shape (x) h = Cast <to = 10> (two) r = Reshape (x, flat) y = Softmax (r)";
  /** @type {unknown[]} */
  let seen = [];
  await apply(body, op("Softmax", op("Reshape", any("x"), constant("k")).as("r")).as("y"), ({ x, k, r, y }, rw) => {
    const shape = x.readers.find((reader) => reader.op === "Shape")?.outputs[0];
    seen = [
      [x.type, x.dtype, x.shape, x.isInput, x.hasSoleUse, x.producer, x.tensor(), shape?.elements],
      [r.shape, r.hasSoleUse, r.readers[0] === rw.root, r.producer?.inputs[1] === k, y.isOutput],
      [k.isConstant, k.tensor(), k.numbers()],
      [rw.root.attributes, rw.opset, rw.supports("Gelu", "float"), rw.supports("Relu", "float")],
      [
        rw.sameShape(r, y),
        rw.sameShape(x, y),
        rw.survivesRoundTrip("float16", "float"),
        rw.survivesRoundTrip("float", "float16"),
      ],
    ];
    return undefined;
  });
  assert.deepEqual(seen, [
    ["float[N,4]", "float", ["N", 4], true, false, null, undefined, ["N", 4]],
    [["2 * N", 2], true, true, true, true],
    [true, { type: "int64", dims: [2], data: BigInt64Array.of(-1n, 2n) }, Float64Array.of(-1, 2)],
    [{ axis: -1 }, 18, false, true],
    [true, false, true, false],
  ]);
});

test("has the edits of the rewriter, and logs them", async () => {
  const updated = await apply("y = Softmax <axis = 1> (x)", op("Softmax").with({ axis: 1 }), (_, rw) => {
    rw.setInput(rw.root, 0, rw.make("Identity", rw.root.inputs));
    return rw.setAttributes(rw.root, { axis: -1 });
  });
  assert.equal(updated.nodes, "Identity = Identity (x); y = Softmax <axis = -1> (Identity)");
  const [entry] = updated.report.log ?? [];
  assert(entry && "added" in entry);
  assert.deepEqual([entry.rule, entry.at, entry.removed.length, entry.added.length], ["mine", "y", 1, 2]);

  const split = "a, b = Split <axis = 1, num_outputs = 2> (x) y = Sub (a, b)";
  const sized = await apply(split, op("Split", any("x")), ({ x }, rw) =>
    rw.replace(rw.root, rw.makeNode("Split", [x, rw.list([2, 2])], 2, { axis: 1 })),
  );
  assert.equal(sized.nodes, "a, b = Split <axis = 1> (x, const); y = Sub (a, b)");
  const listed = await apply("y = Abs (x)", op("Abs", any("x")).as("y"), ({ x, y }, rw) =>
    rw.replace(y, rw.makeWithList("Squeeze", [rw.makeWithList("Unsqueeze", [x], "axes", [0])], "axes", [0])),
  );
  assert.deepEqual(listed.report.after.ops, { Squeeze: 1, Unsqueeze: 1 });
});

test("puts new nodes where they can run, also for a value that others read earlier", async () => {
  const body = "a = Abs (x) b = Neg (a) y = Add (a, b)";
  const inner = await apply(body, op("Add", op("Abs", any("x")).as("a"), any()), ({ a, x }, rw) =>
    rw.replace(a, rw.make("Sqrt", [rw.make("Mul", [x, x])])),
  );
  assert.equal(inner.nodes, "Mul = Mul (x, x); a = Sqrt (Mul); b = Neg (a); y = Add (a, b)");
  const output = op("Abs")
    .as("y")
    .where((value) => value.isOutput);
  const wrapped = await apply("y = Abs (x)", output, replaceWith(op("Relu", any("y"))));
  assert.match(wrapped.nodes, /^(\w+) = Abs \(x\); y = Relu \(\1\)$/);
});

test("takes unknown ops out, puts them in, and works within subgraphs", async () => {
  const chain = "a = acme.In (x) b = Neg (a) y = acme.Out (b)";
  const pattern = op("acme.Out", op("Neg", op("acme.In", any("x")).as("a"))).as("y");
  assert.equal((await apply(chain, pattern, replaceWith(op("Neg", any("x"))))).nodes, "a = acme.In (x); y = Neg (x)");
  const erased = await apply(chain, pattern, ({ a, x, y }, rw) => {
    rw.make("acme.Unused", [x]);
    if (a.producer) rw.erase(a.producer);
    return rw.replace(y, rw.make("other.Fused", [x], { n: 1, k: { float: 1 }, names: ["a"] }));
  });
  assert.equal(erased.nodes, 'y = other.Fused <n = 1, k = 1.0, names = ["a"]> (x)');
  assert.deepEqual((await erased.model.inspect()).opsets, { "": 18, acme: 1, other: 1 });

  const branches = "y = If (c) <then_branch = t () => (a) { a = Abs (x) }, else_branch = e () => (b) { b = Neg (u) }>";
  const within = await apply(branches, op("Abs", any("x")), replaceWith(op("Max", any("x"), op("Neg", any("x")))));
  assert.deepEqual(within.report.after.ops, { If: 1, Max: 1, Neg: 2 });
  assert.equal((await within.model.verify()).verdict, "equal");
});

test("a rule that throws or makes an invalid graph is undone and named", async () => {
  const body = `a = Abs (x) b = Neg (a) r = Reshape (b, flat) k = acme.Op (u) m = Mul (k, two)
    y = If (c) <then_branch = t () => (p) { p = Sin (a) }, else_branch = e () => (q) { q = Cos (m) }>`;
  const untouched = await (await apply(body, op("Abs"), (_, rw) => rw.decline("no"))).model.bytes();
  /** @typedef {import("graphlathe").Value} Value */
  /** @type {Value | undefined} */
  let stale;
  await apply(body, op("Abs").as("a"), ({ a }) => void (stale = a));
  const after = (/** @type {Value} */ value, /** @type {string} */ name) =>
    value.readers.find((reader) => reader.op === name)?.outputs[0] ?? assert.fail(name);
  const anything = /** @type {Value[]} */ (/** @type {unknown} */ (7));

  /** @type {[RegExp, import("graphlathe").Rewrite<"a" | "x">][]} */
  const cases = [
    [
      /it threw TypeError: mine/,
      () => {
        throw new TypeError("mine");
      },
    ],
    [
      /it threw RangeError/,
      function endless(match, rw) {
        return endless(match, rw);
      },
    ],
    [
      /halfway/,
      ({ a, x }, rw) => {
        rw.replace(a, rw.make("new.Op", [x, rw.scalar(1, "float")]));
        assert.fail("halfway");
      },
    ],
    [/async/, /** @type {never} */ (() => Promise.reject(new Error("later")))],
    [/cycle/, ({ a }, rw) => rw.replace(a, after(a, "Neg"))],
    [/cycle/, ({ a }, rw) => rw.replace(a, rw.make("Relu", [after(a, "Neg")]))],
    [
      /"a" is float\[N,4\], but its replacement is int32\[N,4\]/,
      ({ a, x }, rw) => rw.replace(a, rw.make("Cast", [x], { to: "int32" })),
    ],
    [/its replacement is float\[4,N\]/, ({ a, x }, rw) => rw.replace(a, rw.make("Transpose", [x]))],
    [
      /"r" is float\[2 \* N,2\], and would become/,
      ({ a }, rw) => rw.replace(after(after(a, "Neg"), "Reshape").producer?.inputs[1] ?? a, rw.list([-1, 4])),
    ],
    [/"p" cannot be read/, ({ a }, rw) => rw.replace(a, rw.make("Neg", [after(a, "Sin")]))],
    [/no such form of Rleu/, ({ a, x }, rw) => rw.replace(a, rw.make("Rleu", [x]))],
    [/no such form of Relu/, ({ a, x }, rw) => rw.replace(a, rw.make("Relu", [x], { alpha: 1 }))],
    [
      /input 1 must be float/,
      ({ a, x }, rw) => {
        assert.throws(() => rw.make("Add", [x, rw.scalar(1, "int32")]));
        return rw.replace(a, x);
      },
    ],
    [/replaced twice/, ({ a, x }, rw) => (rw.replace(a, x), rw.replace(a, x))],
    [/no value of this call/, ({ a }, rw) => rw.replace(a, stale ?? a)],
    [/no value of this call/, ({ a }, rw) => rw.replace(a, { ...a })],
    [/after the call/, (_, rw) => rw.decline(String(stale?.readers.length))],
    [/array of values/, (_, rw) => void rw.make("Neg", anything)],
    [/outputs/, ({ x }, rw) => void rw.makeNode("Split", [x], 1e9)],
    [/does not have the 3 elements/, (_, rw) => void rw.constant({ dims: [3], data: [1] })],
  ];
  for (const [reason, rewrite] of cases) {
    const { model, report } = await apply(body, op("Abs", any("x")).as("a"), rewrite);
    const [failure, ...others] = report.failedRules ?? [];
    assert.match(failure?.reason ?? "it did not fail", reason);
    assert.deepEqual([failure?.rule, failure?.at, failure?.count, others], ["mine", "a", 1, []]);
    assert.match(report.warnings.join(), /the rule "mine" failed at "a" and was undone/);
    assert.deepEqual(await model.bytes(), untouched, String(reason));
    assert.equal((await model.atRewrite(0).inspect()).nodes, report.before.nodes);
  }

  const unknown = await apply(body, op("acme.Op").as("k"), ({ k }, rw) => rw.replace(k, rw.list([1])));
  assert.match(unknown.report.failedRules?.[0]?.reason ?? "", /"m" could no longer run/);
  const predicate = await apply(
    body,
    op("Abs").where(() => assert.fail("in a predicate")),
    replaceWith(any()),
  );
  assert.match(predicate.report.failedRules?.[0]?.reason ?? "", /in a predicate/);
});

test("an edit within a function is judged by its calls", async () => {
  const model = await load({
    text: `<ir_version: 9, opset_import: ["" : 18, "local" : 1]> g (float[2,3] x) => (y) { y = local.Outer (x) }
      <domain: "local", opset_import: ["local" : 1]> Outer (a) => (b) { b = local.Inner (a) }
      <domain: "local", opset_import: ["" : 18]> Inner (p) => (q) { q = Abs (p) }`,
  });
  const outcome = async (/** @type {import("graphlathe").Pattern} */ target) => {
    const rules = [rule({ name: "mine", pattern: op("Abs", any("p")), rewrite: replaceWith(target) })];
    const { report } = await model.optimize({ rules, passes: ["mine"] });
    return report.failedRules?.[0]?.reason ?? Object.keys(report.after.ops).join();
  };
  assert.match(await outcome(op("Relu", any("p"))), /Relu/);
  assert.match(await outcome(op("Transpose", any("p"))), /"y" is float\[2,3\], and would become float\[3,2\]/);
  assert.match(await outcome(op("Add", any("p"), scalar(1))), /could no longer run/);
});

test("a rule that fails at one node still works at others, and so does the pipeline", async () => {
  const choosy = rule({
    name: "choosy",
    pattern: op("Abs", any("x")).as("y"),
    rewrite: ({ x, y }, rw) => (x.name === "x" ? assert.fail() : rw.replace(y, rw.make("Relu", [x]))),
  });
  const model = await modelOf("a = Abs (x) b = Abs (u) i = Identity (b) y = Add (a, i)");
  assert.deepEqual((await model.optimize({ rules: [choosy] })).report.after.ops, { Abs: 1, Add: 1, Relu: 1 });
  const kept = await model.optimize({ rules: [choosy], keep: ["a", "b"] });
  assert.deepEqual([kept.report.after.ops, kept.report.failedRules], [{ Abs: 2, Add: 1 }, undefined]);
});

/** @type {(from: string, to: string) => import("graphlathe").Rule} */
const renaming = (from, to) =>
  rule({ name: `${from}-to-${to}`, pattern: op(from, any("x")), rewrite: replaceWith(op(to, any("x"))) });

test("groups run once or to a fixed point, where they are put", async () => {
  const model = await modelOf("y = Sin (x)");
  const opsAfter = async (/** @type {import("graphlathe").Extension[]} */ ...rules) =>
    Object.keys((await model.optimize({ rules })).report.after.ops).join();
  const group = new PassGroup("mine", [renaming("Cos", "Tan")]).add(
    pass({ name: "first", rules: [renaming("Sin", "Cos")] }),
  );
  assert.equal(await opsAfter(group), "Tan");
  group.once = true;
  assert.equal(await opsAfter(group), "Cos");
  assert.equal(await opsAfter(renaming("Cos", "Exp"), group), "Exp");
  group.after = "simplify";
  assert.equal(await opsAfter(renaming("Cos", "Exp"), group), "Cos");
  assert.deepEqual([group.remove("first"), group.remove("first"), group.size], [true, false, 1]);
  assert.equal(await opsAfter(group), "Sin");
  assert.throws(() => group.add(renaming("Cos", "Tan")), /already has a pass "Cos-to-Tan"/);

  const next = new PassGroup("next", ["fold-constants"], { after: "simplify" });
  const listed = await passes({ rules: [group, next, renaming("Cos", "Exp")] });
  assert.deepEqual([...new Set(listed.map((entry) => entry.group))].slice(0, 4), [
    "prepare",
    "simplify",
    "mine",
    "next",
  ]);
  assert.equal(listed[1]?.name, "Cos-to-Exp");
  const skipped = await model.optimize({ rules: [renaming("Sin", "Cos")], skip: ["Sin-to-Cos"] });
  assert.deepEqual(skipped.report.after.ops, { Sin: 1 });
});

test("rules that never settle are named", async () => {
  const model = await modelOf("y = Sin (x)");
  const { report } = await model.optimize({ rules: [renaming("Sin", "Cos"), renaming("Cos", "Sin")] });
  assert.match(report.warnings.join(), /did not settle.*Cos-to-Sin, Sin-to-Cos/);
  const grow = rule({ name: "grow", pattern: op("Sin").as("y"), rewrite: replaceWith(op("Sin", any("y"))) });
  const grown = await model.optimize({ rules: [grow], passes: ["grow"] });
  assert.match(grown.report.failedRules?.[0]?.reason ?? "", /does not settle/);
});

test("refuses a rule that cannot work, before anything runs", async () => {
  const model = await modelOf("y = Sin (x)");
  const rewrite = replaceWith(any("x"));
  /** @type {[unknown, RegExp][]} */
  const cases = [
    [rule({ name: "a", pattern: op("Sigmiod"), rewrite }), /the rule "a".*no standard op "Sigmiod".*Sigmoid/],
    [rule({ name: "a", pattern: op("Sum", rest(), rest()), rewrite }), /more than one rest/],
    [rule({ name: "a", pattern: op("Abs", newTensor({ dims: [], data: [1] })), rewrite }), /makes a new value/],
    [rule({ name: "drop-identity", pattern: any(), rewrite }), /is taken/],
    [pass({ name: "empty", rules: [] }), /nothing to run/],
    [new PassGroup("g", ["polish"]), /no pass or rule "polish"/],
    [new PassGroup("g", [], { before: "lunch" }), /no group "lunch"/],
    [new PassGroup("g", [], { after: /** @type {never} */ (new PassGroup("h")) }), /cannot place the group "g"/],
    [new PassGroup("simplify"), /two groups/],
    [{ name: "a", pattern: any(), rewrite }, /array of rules/],
  ];
  for (const [given, wanted] of cases) {
    await assert.rejects(model.optimize({ rules: [/** @type {never} */ (given)] }), (error) => {
      const { node, message, remedy } = /** @type {import("graphlathe").GraphlatheError} */ (error);
      assert.match([node, message, remedy].join(" "), wanted);
      return true;
    });
  }
  assert.throws(() => rule({ name: "two words", pattern: any(), rewrite }), /needs a name/);
  assert.throws(() => op("Abs", /** @type {never} */ ("x")), { cause: /no pattern/ });
});
