#include "text/parser.h"

#include <protozero/pbf_writer.hpp>
#include <utility>

#include "ir/builder.h"
#include "ops/registry.h"
#include "text/parse_graph.h"
#include "text/syntax.h"

namespace lathe {
namespace {

// Reads `<key: value, ...>`, if it is there. `entry` reads the value of a key, or returns false for an unknown one.
template <class Entry>
void parse_header(Scanner& in, std::string_view known_keys, const Entry& entry) {
  if (!in.accept('<')) return;
  in.items_until('>', [&] {
    const size_t start = in.position();
    const std::string_view key = in.identifier("a key of the header");
    in.expect(":");
    if (entry(key)) return;
    in.raise(start, Error("unknown key " + quote(key), lathe::format("this header has the keys {}", known_keys),
                          "correct or remove the key"));
  });
}

// Reads `["key" : value, ...]`.
template <class Entry>
void parse_pairs(Scanner& in, const Entry& entry) {
  in.expect("[");
  in.items_until(']', [&] {
    std::string key = in.string();
    in.expect(":");
    entry(std::move(key));
  });
}

void parse_opsets(Scanner& in, Opsets& opsets) {
  parse_pairs(in,
              [&](std::string domain) { opsets.push_back({standard_domain_as_empty(domain), in.number<int64_t>()}); });
}

bool parse_model_entry(Scanner& in, std::string_view key, Model& model) {
  if (key == "ir_version") {
    model.ir_version = in.number<int64_t>();
  } else if (key == "opset_import") {
    parse_opsets(in, model.opsets);
  } else if (key == "producer_name") {
    model.producer_name = in.string();
  } else if (key == "producer_version") {
    model.producer_version = in.string();
  } else if (key == "domain") {
    model.domain = in.string();
  } else if (key == "model_version") {
    model.model_version = in.number<int64_t>();
  } else if (key == "doc_string") {
    model.doc_string = in.string();
  } else if (key == "metadata_props") {
    parse_pairs(in, [&](std::string name) { model.metadata.emplace_back(std::move(name), in.string()); });
  } else {
    return false;
  }
  return true;
}

bool parse_function_entry(Scanner& in, std::string_view key, Function& function) {
  if (key == "opset_import") {
    parse_opsets(in, function.opsets);
  } else if (key == "domain") {
    function.domain = standard_domain_as_empty(in.string());
  } else if (key == "overload") {
    function.overload = in.string();
  } else if (key == "doc_string") {
    protozero::pbf_writer(function.extra).add_string(kFunctionDocField, in.string());
  } else {
    return false;
  }
  return true;
}

}  // namespace

Model parse_model(std::string_view text) {
  Scanner in(text);
  Model model;
  const size_t start = in.position();
  const std::string remedy = R"(start the text with a header such as <ir_version: 10, opset_import: ["" : 21]>)";
  if (in.peek() != '<') in.unexpected("the header of a model", remedy);
  parse_header(
      in,
      "ir_version, opset_import, producer_name, producer_version, domain, model_version, doc_string and metadata_props",
      [&](std::string_view key) { return parse_model_entry(in, key, model); });
  if (model.ir_version <= 0 || model.opsets.empty()) {
    in.raise(start, Error(lathe::format("the model gives no {}", model.ir_version <= 0 ? "ir_version" : "opset_import"),
                          "what a graph means depends on its versions", remedy));
  }
  if (model.ir_version < kOldestIrVersion) {
    in.raise(start,
             Error("the ir_version is too old", lathe::format("opset_import came with {}", kOldestIrVersion), remedy));
  }
  parse_main_graph(in, *model.graph, model.ir_version);
  while (!in.at_end()) {
    Function& function = *model.functions.emplace_back(std::make_unique<Function>());
    function.body = &model.arena->add_graph();
    parse_header(in, "domain, overload, opset_import and doc_string",
                 [&](std::string_view key) { return parse_function_entry(in, key, function); });
    parse_function(in, function, model.ir_version);
  }
  bind_ops(model);
  return model;
}

}  // namespace lathe
