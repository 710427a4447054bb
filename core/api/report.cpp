#include "api/report.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "api/json.h"
#include "formats/onnx.h"
#include "rewrite/pattern.h"
#include "support/format.h"

namespace lathe {
namespace {

Json json_of(const Summary& summary, const Flops& flops) {
  return {{"nodes", summary.nodes}, {"bytes", summary.bytes}, {"ops", summary.ops}, {"flops", lathe::json_of(flops)}};
}

// For the many objects of a log. Braces would build each field as an array first, and an object that grows copies all
// that it holds.
class Fields {
 public:
  explicit Fields(size_t count) { fields_.reserve(count); }
  void add(const char* key, Json value) { fields_.emplace_back(key, std::move(value)); }
  Json take() { return std::move(fields_); }

 private:
  Json::object_t fields_;
};

Json json_of(const std::vector<LoggedNode>& nodes) {
  Json list = Json::array();
  for (const LoggedNode& node : nodes) {
    Fields fields(2);
    fields.add("id", node.id);
    fields.add("text", node.text);
    list.push_back(fields.take());
  }
  return list;
}

Fields place_of(const LogEntry& entry) {
  Fields fields(7);
  fields.add("pass", entry.pass);
  fields.add("rule", entry.rule);
  fields.add("node", entry.node);
  fields.add("at", entry.at);
  return fields;
}

Json json_of(const LogEntry& entry) {
  Fields fields = place_of(entry);
  if (entry.declined.empty()) {
    fields.add("removed", json_of(entry.removed));
    fields.add("added", json_of(entry.added));
    fields.add("changed", json_of(entry.changed));
  } else {
    fields.add("declined", entry.declined);
  }
  return fields.take();
}

Json json_of(const Comparison& comparison, const std::optional<Fault>& fault) {
  Json json{{"verdict", to_string(comparison.verdict)}};
  if (!comparison.reason.empty()) json["reason"] = comparison.reason;
  if (!comparison.value.empty()) json["value"] = comparison.value;
  if (comparison.verdict != Comparison::Verdict::NotChecked && std::isfinite(comparison.error)) {
    json["error"] = comparison.error;
    json["tolerance"] = comparison.tolerance;
  }
  json["trials"] = comparison.trials;
  if (fault) {
    json["fault"] = place_of(fault->entry).take();
    json["fault"]["rewrite"] = fault->rewrite;
  }
  return json;
}

}  // namespace

Summary summarize(const Model& model) {
  Summary summary{.bytes = onnx_size(model)};
  for (const Graph* root : model.roots()) {
    for_each_node(*root, [&](const Node& node) {
      if (node.op_type == "Constant" && node.domain.empty()) return;
      ++summary.nodes;
      ++summary.ops[qualified_op(node)];
    });
  }
  return summary;
}

std::string to_json(const Report& report) {
  Json json{{"before", json_of(report.before, report.flops_before)},
            {"after", json_of(report.after, report.flops_after)},
            {"rewrites", report.log.rewrites_by_rule},
            {"warnings", report.log.warnings}};
  for (const auto& [rule, reason, at, count] : report.failed_rules)
    json["failedRules"].push_back({{"rule", rule}, {"reason", reason}, {"at", at}, {"count", count}});
  if (report.check) json["check"] = json_of(*report.check, report.fault);
  Json& transposes = json["transposes"] = Json::array();
  for (const auto& [value, before, after] : report.transposes) {
    transposes.push_back({{"value", value}, {"heldBefore", before}, {"heldAfter", after}});
  }
  if (report.float32) {
    Json& nodes = json["float32"] = Json::array();
    for (const auto& [value, op, reason] : *report.float32)
      nodes.push_back({{"value", value}, {"op", op}, {"reason", reason}});
  }
  if (report.illegal) {
    Json& illegal = json["illegal"] = Json::array();
    for (const auto& [node, op, reason] : *report.illegal)
      illegal.push_back({{"node", node}, {"op", op}, {"reason", reason}});
  }
  if (report.has_entries) {
    Json& entries = json["log"] = Json::array();
    for (const LogEntry& entry : report.log.entries) entries.push_back(json_of(entry));
  }
  return to_text(json);
}

std::string to_json(const Comparison& comparison, const std::optional<Fault>& fault) {
  return to_text(json_of(comparison, fault));
}

std::string to_json(const Progress& progress) {
  const auto& [pass, group, round, index, count, rewrites] = progress;
  return to_text(
      {{"pass", pass}, {"group", group}, {"round", round}, {"index", index}, {"count", count}, {"rewrites", rewrites}});
}

Json json_of(const Dim& dim) {
  if (dim.is_constant()) return dim.value();
  return dim.is_known() ? Json(to_string(dim)) : Json();
}

Json json_of(const Flops& flops) {
  return {{"count", json_of(flops.count)}, {"uncounted", flops.uncounted}, {"hasLoops", flops.has_loops}};
}

std::string to_table(const Report& report) {
  constexpr size_t kMaxOps = 12;
  struct Row {
    std::string op;
    int64_t before = 0;
    int64_t after = 0;
  };
  std::map<std::string, Row> by_op;
  for (const auto& [op, count] : report.before.ops) by_op[op].before = static_cast<int64_t>(count);
  for (const auto& [op, count] : report.after.ops) by_op[op].after = static_cast<int64_t>(count);
  std::vector<Row> rows;
  for (const auto& [op, row] : by_op) {
    if (row.before != row.after) rows.push_back({escape_controls(op), row.before, row.after});
  }
  std::ranges::stable_sort(rows, std::greater(), [](const Row& row) { return std::abs(row.before - row.after); });
  if (rows.size() > kMaxOps) {
    Row others{lathe::format("{} other ops", rows.size() - kMaxOps + 1)};
    for (; rows.size() >= kMaxOps; rows.pop_back()) {
      others.before += rows.back().before;
      others.after += rows.back().after;
    }
    rows.push_back(others);
  }

  constexpr std::string_view kLine = "{:<22} {:>10} {:>10}\n";
  std::string table = lathe::format(kLine, "", "before", "after");
  for (const Row& row : rows) table += lathe::format(kLine, row.op, row.before, row.after);
  table += lathe::format(kLine, "nodes", report.before.nodes, report.after.nodes);
  if (report.float32) table += lathe::format(kLine, "nodes left in float32", "", report.float32->size());
  return table + lathe::format(kLine, "size", format_bytes(static_cast<double>(report.before.bytes)),
                               format_bytes(static_cast<double>(report.after.bytes)));
}

}  // namespace lathe
