// A rule that is asked about every Add and Mul, and rewrites each one whose first operand is a constant.
import { any, op, rule } from "graphlathe";

export default [
  rule({
    name: "put-constant-last",
    pattern: op("Add|Mul", any("a"), any("b")),
    rewrite({ a, b }, rw) {
      if (!a.isConstant || b.isConstant) return rw.decline("the operands are in order");
      return rw.setInputs(rw.root, [b, a]);
    },
  }),
];
