// Branches, loops, sequences and local functions.
#include "fuzz/draft.h"

namespace lathe::fuzz {
namespace {

// Something of the type and rank of `x`, after a few recipes.
Value* variation(Draft& d, Value* x, bool keeps_shape) {
  for (int64_t steps = d.between(0, 2); steps > 0; --steps) d.grow();
  Value* y = keeps_shape ? d.like(x)
                         : d.find([&](const Value* v) { return d.type(v) == d.type(x) && d.rank(v) == d.rank(x); });
  return d.one_in(3) ? d.op("Add", {y, d.partner(y)}) : y;
}

Value* condition(Draft& d) {
  if (d.one_in(3)) return d.filled(DataType::Bool, {}, static_cast<double>(d.flag()));
  if (d.one_in(2)) {
    Value* given = d.input(DataType::Bool, {});
    return d.one_in(3) ? d.op("Not", {given}) : given;
  }
  Value* x = d.real(1);
  return d.op(d.one_of({"Equal", "Greater", "Less"}),
              {size_of(d, x, d.between(0, d.rank(x) - 1)), d.list({d.between(0, 3)})});
}

void branch(Draft& d) {
  if (!d.may_nest()) return;
  Value* test = condition(d);
  Value* x = d.real();
  const int count = d.one_of({1, 1, 2});
  const auto arm = [&] {
    return d.subgraph({}, [&](const Values&) {
      Values results;
      for (int i = 0; i < count; ++i) {
        results.push_back(i == 1 && d.one_in(2) ? x : variation(d, x, d.one_in(2)));
        if (d.rank(results.back()) != d.rank(x)) fail("the branches would differ in rank");
      }
      return results;
    });
  };
  d.op("If", {test}, {{"then_branch", arm()}, {"else_branch", arm()}}, count);
}

void loop(Draft& d) {
  if (!d.may_nest()) return;
  Value* x = d.real(1);
  Value* trips = d.one_in(3) ? d.op_with("Squeeze", size_of(d, x, 0), {{"axes", {0}}})
                             : d.constant(Tensor::scalar(d.between(0, 3)));
  Value* goes = d.filled(DataType::Bool, {}, d.one_in(8) ? 0 : 1);
  Value* other = d.like(x);
  const bool scans = d.one_in(2);
  Graph* body = d.subgraph({d.filled(DataType::Int64, {}, 0), goes, x, other}, [&](const Values& in) {
    Value* next = d.one_in(4) ? d.op("Concat", {in[2], x}, {{"axis", int64_t{0}}}) : variation(d, in[2], true);
    if (d.rank(next) != d.rank(x)) fail("the state would change its rank");
    if (d.one_in(3)) next = d.op("Add", {next, d.cast(in[0], DataType::Float)});
    Value* goes_on = d.one_in(4) ? d.op("Less", {in[0], d.filled(DataType::Int64, {}, 1)}) : in[1];
    Values results{goes_on, next, d.one_of({in[3], in[3], in[2], x})};
    if (scans) results.push_back(d.op("Tanh", {d.one_of({in[3], x})}));
    return results;
  });
  d.op("Loop", {trips, d.one_in(4) ? nullptr : goes, x, other}, {{"body", body}}, scans ? 3 : 2);
}

void scan(Draft& d) {
  if (!d.may_nest()) return;
  Value* x = d.real(1);
  Value* row = d.op("Gather", {x, d.filled(DataType::Int64, {}, 0)});
  Graph* body = d.subgraph({row, row}, [&](const Values& in) {
    Value* sum = d.op("Add", {in[0], in[1]});
    return Values{sum, variation(d, sum, true)};
  });
  d.op("Scan", {row, x}, {{"body", body}, {"num_scan_inputs", int64_t{1}}}, 2);
}

void sequence(Draft& d) {
  Value* x = d.real(1);
  const int64_t axis = d.axis(x);
  Value* items = d.one_in(2) ? d.op("SequenceConstruct", {x, d.like(x)})
                             : d.op("SplitToSequence", {x}, {{"axis", axis}, {"keepdims", d.flag()}});
  if (d.one_in(3))
    items = d.op("SequenceInsert", {items, d.op("SequenceAt", {items, d.filled(DataType::Int64, {}, 0)})});
  if (d.one_in(4)) items = d.op("SequenceErase", {items});
  if (d.one_in(4)) d.op("SequenceLength", {items});
  if (d.one_in(2)) d.op("SequenceAt", {items, d.constant(Tensor::scalar(d.between(-1, 1)))});
  if (d.one_in(2)) d.op("ConcatFromSequence", {items}, {{"axis", axis}, {"new_axis", d.flag()}});
}

void function(Draft& d) {
  Values arguments{d.real()};
  if (d.one_in(2)) arguments.push_back(d.like(arguments[0]));
  d.call_function(arguments, [&](Value* x) { return variation(d, d.op("Identity", {x}), false); });
}

constexpr auto kRecipes = std::to_array<Recipe>({{4, branch}, {2, loop}, {1, scan}, {2, sequence}, {1, function}});

}  // namespace

std::span<const Recipe> control_recipes() { return kRecipes; }

}  // namespace lathe::fuzz
