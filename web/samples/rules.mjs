// Each rule that this module exports runs with the built-in ones.
import { any, op, rule } from "graphlathe";

export const addsIntoSum = rule({
  name: "adds-into-sum",
  pattern: op("Add", op("Add", any("a"), any("b")), any("c")).as("y"),
  rewrite({ a, b, c, y }, rw) {
    if (y.dtype !== "float") return rw.decline(`it adds ${y.type}`);
    return rw.replace(y, rw.make("Sum", [a, b, c]));
  },
});
