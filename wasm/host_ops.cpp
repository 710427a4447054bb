#include "host_ops.h"

#include <algorithm>

#include "data.h"
#include "host.h"
#include "support/error.h"

namespace lathe {
namespace {

using emscripten::val;

std::vector<val> call(const val& host_op, const char* method, const val& inputs, const Operation& op) {
  const val outcome = attempt(host_op, method, inputs, to_entries(op.attributes));
  if (const val failure = outcome["failure"]; !failure.isUndefined()) throw Error(failure.as<std::string>());
  return emscripten::vecFromJSArray<val>(outcome["value"]);
}

std::vector<Datum> run(const val& host_op, const Operation& op, std::span<const Datum* const> inputs) {
  const val data = array_of(inputs, [](const Datum* input) { return input ? to_value(*input) : val::null(); });
  std::vector<Datum> results;
  for (const val& result : call(host_op, "run", data, op)) results.push_back(datum_from(result));
  return results;
}

// A size that is no number goes to JavaScript as its expression, and is recognized by that when it comes back.
class Sizes {
 public:
  val describe(const Abstract* input) {
    if (!input || !input->is_tensor()) return val::null();
    val object = val::object();
    if (input->dtype != DataType::Undefined) object.set("type", std::string(to_string(input->dtype)));
    object.set("dims", array_of(input->shape.value_or(Dims()), [this](const Dim& dim) {
                 if (dim.is_constant()) return val(static_cast<double>(dim.value()));
                 return dim.is_known() ? val(symbolic_.emplace_back(to_string(dim), dim).first) : val::null();
               }));
    return object;
  }

  Abstract read(const val& result) const {
    if (result.isNull()) return {};
    Abstract tensor = Abstract::tensor(result["type"].isUndefined() ? DataType::Undefined : type_from(result["type"]));
    if (result["dims"].isUndefined()) return tensor;
    Dims& dims = tensor.shape.emplace();
    for (const val& size : emscripten::vecFromJSArray<val>(result["dims"])) dims.push_back(dim_from(size));
    return tensor;
  }

 private:
  Dim dim_from(const val& size) const {
    if (size.isNumber()) return static_cast<int64_t>(size.as<double>());
    if (size.isNull()) return {};
    const auto text = size.as<std::string>();
    const auto found = std::ranges::find(symbolic_, text, &std::pair<std::string, Dim>::first);
    if (found == symbolic_.end()) fail("no input has the size {}", quote(text));
    const auto is_other = [&](const auto& entry) { return entry.first == text && entry.second != found->second; };
    return std::ranges::any_of(symbolic_, is_other) ? Dim() : found->second;
  }

  std::vector<std::pair<std::string, Dim>> symbolic_;
};

std::vector<Abstract> infer(const val& host_op, const Operation& op, std::span<const Abstract* const> inputs) {
  Sizes sizes;
  const val known = array_of(inputs, [&](const Abstract* input) { return sizes.describe(input); });
  std::vector<Abstract> results;
  for (const val& result : call(host_op, "shape", known, op)) results.push_back(sizes.read(result));
  return results;
}

}  // namespace

HostOps host_ops_from(const val& ops) {
  HostOps records;
  for (const val& given : emscripten::vecFromJSArray<val>(ops)) {
    HostOp op{given["name"].as<std::string>(), std::bind_front(run, given)};
    if (!given["shape"].isUndefined()) op.infer = std::bind_front(infer, given);
    records.add(std::move(op));
  }
  return records;
}

}  // namespace lathe
