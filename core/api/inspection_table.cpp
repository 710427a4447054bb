// An inspection as text for a terminal. Every name from the model is escaped.
#include <algorithm>
#include <array>

#include "api/inspection.h"

namespace lathe {
namespace {

using Rows = std::vector<std::vector<std::string>>;

// One long cell does not push the rest of its column off the screen.
constexpr size_t kMaxColumn = 48;
constexpr size_t kMaxExpression = 64;
constexpr size_t kMaxLosses = 20;
constexpr size_t kOpColumns = 3;

std::string padding(const std::string& text, size_t width) {
  return std::string(width - std::min(width, text.size()), ' ');
}

std::string section(std::string_view title, const Rows& rows) {
  if (rows.empty()) return {};
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], std::min(row[i].size(), kMaxColumn));
  }
  std::string text = lathe::format("{}\n", title);
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) line += "  " + row[i] + padding(row[i], widths[i]);
    text += line.erase(line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string counted(uint64_t count, std::string_view noun) {
  return lathe::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string format_count(uint64_t count) {
  if (count < 1'000'000) return std::to_string(count);
  constexpr std::array kUnits{"million", "billion", "trillion"};
  size_t unit = 0;
  uint64_t tenth = 100'000;
  const auto tenths = [&] { return (count + tenth / 2) / tenth; };
  for (; tenths() >= 10'000 && unit + 1 < kUnits.size(); tenth *= 1000) ++unit;
  return lathe::format("{}.{} {}", tenths() / 10, tenths() % 10, kUnits[unit]);
}

// A long sum gets a line for each term.
std::vector<std::string> expression_lines(const Dim& dim) {
  const std::string text = escape_controls(to_string(dim));
  std::vector<std::string> lines(1);
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '(' || text[i] == '{') ++depth;
    if (text[i] == ')' || text[i] == '}') --depth;
    if (text.size() > kMaxExpression && depth == 0 && text.compare(i, 2, "+ ") == 0) lines.emplace_back();
    lines.back() += text[i];
  }
  return lines;
}

void add_flops(Rows& rows, const Flops& flops) {
  const Dim& count = flops.count;
  std::vector<std::string> lines =
      count.is_constant() ? std::vector{format_count(static_cast<uint64_t>(count.value()))} : expression_lines(count);
  if (flops.has_loops) lines.emplace_back("(with one trip of each loop)");
  if (flops.uncounted > 0) {
    lines.push_back(lathe::format("(without {} of unknown size)", counted(flops.uncounted, "node")));
  }
  for (size_t i = 0; i < lines.size(); ++i) rows.push_back({i == 0 ? "FLOPs" : "", lines[i]});
}

Rows overview(const Inspection& inspection) {
  const Model& model = *inspection.model;
  std::vector<std::string> opsets;
  opsets.reserve(model.opsets.size());
  for (const auto& [domain, version] : model.opsets) {
    opsets.push_back(lathe::format("{} {}", domain.empty() ? "ai.onnx" : escape_controls(domain), version));
  }
  Rows rows{{"opsets", lathe::format("{} (IR version {})", join(opsets, ", "), model.ir_version)},
            {"size", format_bytes(static_cast<double>(inspection.summary.bytes))},
            {"nodes", std::to_string(inspection.summary.nodes)},
            {"parameters", format_count(inspection.parameters)}};
  add_flops(rows, inspection.flops);
  if (!model.producer_name.empty()) {
    rows.insert(rows.begin(), {"producer", escape_controls(model.producer_name + " " + model.producer_version)});
  }
  return rows;
}

Rows port_rows(const std::vector<Port>& ports) {
  Rows rows;
  for (const auto& [value, type] : ports) {
    const bool has_default = value->is_input() && value->initializer;
    rows.push_back({escape_controls(value->name), to_string(type), has_default ? "has a default" : ""});
  }
  return rows;
}

// The commonest first, down the columns.
Rows op_rows(const Summary& summary) {
  std::vector<std::pair<std::string, uint64_t>> ops(summary.ops.begin(), summary.ops.end());
  std::ranges::stable_sort(ops, std::greater(), [](const auto& op) { return op.second; });
  Rows rows((ops.size() + kOpColumns - 1) / kOpColumns);
  for (size_t i = 0; i < ops.size(); ++i) {
    const std::string count = std::to_string(ops[i].second);
    const std::string indent = padding(count, std::to_string(ops[0].second).size());
    rows[i % rows.size()].push_back(lathe::format("{}{} {}  ", indent, count, escape_controls(ops[i].first)));
  }
  return rows;
}

Rows weight_rows(const std::vector<Weight>& weights) {
  Rows rows;
  for (const Weight& weight : weights) {
    rows.push_back({lathe::format("{:>8}", format_bytes(static_cast<double>(weight.bytes))), to_string(weight.type),
                    escape_controls(weight.value->name)});
  }
  return rows;
}

std::string describe_losses(const std::vector<ShapeLoss>& losses) {
  if (losses.empty()) return "Every shape follows from the shapes of the inputs.\n";
  std::string text = "Unknown shapes\n";
  for (const ShapeLoss& loss : std::span(losses).first(std::min(losses.size(), kMaxLosses))) {
    text += lathe::format("  {}, lost at {}\n    {}\n", counted(loss.values.size(), "shape"), loss.place, loss.reason);
  }
  if (losses.size() > kMaxLosses) {
    text += lathe::format("  and {}, which --json lists\n", counted(losses.size() - kMaxLosses, "more place"));
  }
  return text;
}

}  // namespace

std::string to_table(const Inspection& inspection) {
  std::vector<std::string> sections{section("Model", overview(inspection)),
                                    section("Inputs", port_rows(inspection.inputs)),
                                    section("Outputs", port_rows(inspection.outputs)),
                                    section("Ops", op_rows(inspection.summary)),
                                    section("Largest weights", weight_rows(inspection.largest_weights)),
                                    describe_losses(inspection.losses)};
  std::erase(sections, "");
  return join(sections, "\n");
}

}  // namespace lathe
