#include "api/options.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "api/target_table.h"

namespace lathe {
namespace {

using Kind = OptionSpec::Kind;
using Strings = std::vector<std::string>;

constexpr auto kSpecs = std::to_array<OptionSpec>({
    {"passes", "--passes", Kind::List, "A,B", "Run only these passes or rules"},
    {"skip", "--skip", Kind::List, "A,B", "Leave out these passes or rules"},
    {"order", "--order", Kind::List, "A,B", "Run these passes in this order, in each other's places"},
    {"keep", "--keep", Kind::Repeated, "NAME", "Leave this node or value in place"},
    {"train", "--train", Kind::Flag, "", "Keep what training needs: Dropout, BatchNormalization, separate weights"},
    {"check", "--check", Kind::Flag, "", "Compare the result with the input, and write nothing unless they are equal"},
    {"tolerance", "--tolerance", Kind::Number, "X", "The largest relative error that a comparison accepts"},
    {"inputShapes", "--input-shape", Kind::ByName, "NAME:1,3,h,w", "Fix or name the dimensions of an input"},
    {"assumeEqualDims", "--assume-equal-dims", Kind::Flag, "", "Assume that input axes with one name have one size"},
    {"inputLayouts", "--input-layout", Kind::ByName, "NAME:nchw", "Take an input in this layout instead"},
    {"outputLayouts", "--output-layout", Kind::ByName, "NAME:nchw", "Give an output in this layout instead"},
    {"inputs", "--inputs", Kind::List, "A,B", "Cut the model: make these values inputs"},
    {"outputs", "--outputs", Kind::List, "A,B", "Cut the model: make these values its only outputs"},
    {"opset", "--opset", Kind::Count, "N", "Write this opset; a later one may allow more fusions"},
    {"precision", "--precision", Kind::Text, "TYPE", "Compute in fp16 or bf16 wherever that is safe"},
    {"precisionIo", "--precision-io", Kind::Flag, "", "With --precision, convert the inputs and outputs too"},
    {"calibrate", "--calibrate", Kind::Text, "DIR", "With --precision, measure ranges on the inputs in this folder"},
    {"target", "--target", Kind::Target, "NAME|FILE", "Insert the Casts that ort-cpu, ort-webgpu or a table needs"},
    {"narrow", "--narrow", Kind::Flag, "", "Let the target compute 64-bit values in 32 bits, even without proof"},
    {"externalData", "--external-data", Kind::Flag, "", "Write the weights to a file beside the model"},
    {"format", "", Kind::Text, "", "Write \"onnx\" or \"onnxtxt\", where no file name tells"},
    {"log", "--log", Kind::Flag, "", "List each rewrite and each refusal in the report"},
    {"printAfter", "--print-after", Kind::List, "A,B", "Print the graph after each run of these passes"},
    {"maxRewrites", "--max-rewrites", Kind::Count, "N", "Stop after N rewrites, to bisect a bad one"},
});

bool is_words(const Json& value) {
  const auto is_word = [](const Json& item) { return item.is_string() || item.is_number_integer(); };
  return value.is_string() || (value.is_array() && std::ranges::all_of(value, is_word));
}

// An array stands for its items with commas between them.
InterfaceChanges::ByName by_name(const Json& options, const char* key) {
  InterfaceChanges::ByName entries;
  const Json given = options.value(key, Json::object());
  for (const auto& [name, value] : given.items()) {
    Strings words;
    for (const Json& item : value) words.push_back(item.is_string() ? item.get<std::string>() : item.dump());
    entries.emplace_back(name, join(words, ","));
  }
  return entries;
}

// What the value should have been, or nothing if it is that.
std::string_view mismatch(const Json& value, Kind kind) {
  switch (kind) {
    case Kind::Flag: return value.is_boolean() ? "" : "true or false";
    case Kind::Count: return value.is_number_unsigned() ? "" : "a whole number, 0 or more";
    case Kind::Number: return value.is_number() && value.get<double>() >= 0 ? "" : "a number, 0 or more";
    case Kind::Text: return value.is_string() ? "" : "a string";
    case Kind::Target: return value.is_string() || value.is_object() ? "" : "a name or a table";
    case Kind::ByName:
      return value.is_object() && std::ranges::all_of(value, is_words) ? "" : "an object of strings or arrays";
    default: return value.is_array() && std::ranges::all_of(value, &Json::is_string) ? "" : "an array of strings";
  }
}

void check_option(const std::string& key, const Json& value) {
  const auto spec = std::ranges::find(kSpecs, key, &OptionSpec::key);
  if (spec == kSpecs.end()) {
    Strings keys;
    for (const OptionSpec& known : kSpecs) keys.emplace_back(known.key);
    throw Error(lathe::format("there is no option {}", quote(key)), {},
                suggest(key, keys, "the options are " + join(keys, ", ")));
  }
  if (const std::string_view wanted = mismatch(value, spec->kind); !wanted.empty()) {
    fail("the option {} must be {}", quote(key), wanted);
  }
}

bool is_text_format(const std::string& name) {
  if (name != "onnx" && name != "onnxtxt")
    fail(R"(the option "format" must be "onnx" or "onnxtxt", not {})", quote(name));
  return name == "onnxtxt";
}

void read_precision(const Json& options, Job& job) {
  if (!options.contains("precision")) {
    for (const char* key : {"precisionIo", "calibrate"}) {
      if (options.contains(key) && options[key] != false) fail(R"(the option {} needs "precision")", quote(key));
    }
    return;
  }
  const std::string name = options.value("precision", "");
  if (name != "fp16" && name != "bf16") fail(R"(the option "precision" must be "fp16" or "bf16", not {})", quote(name));
  job.options.precision.type = name == "fp16" ? DataType::Float16 : DataType::Bfloat16;
  job.options.precision.converts_interface = options.value("precisionIo", false);
  job.calibration_folder = options.value("calibrate", "");
  if (!job.options.rewrite.only.empty()) job.options.rewrite.only.insert({"mix-precision", "simplify-casts"});
}

}  // namespace

std::span<const OptionSpec> option_specs() { return kSpecs; }

Json parse_options(std::string_view text, std::string_view origin) {
  const auto limit_depth = [origin](int depth, Json::parse_event_t, const Json&) {
    if (depth > kMaxNesting) fail("{} is nested too deeply", origin);
    return true;
  };
  try {
    Json options = Json::parse(text, limit_depth, true, /*ignore_comments=*/true);
    if (!options.is_object()) fail(R"({} must be a JSON object, such as {{"skip": ["fold-constants"]}})", origin);
    return options;
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    throw Error(lathe::format("{} is not valid JSON", origin), escape_controls(reason.substr(reason.find(']') + 2)),
                "correct it, and save it as UTF-8");
  }
}

Job read_job(const Json& options) {
  for (const auto& [key, value] : options.items()) check_option(key, value);
  const auto strings = [&](const char* key) { return options.value(key, Strings()); };
  Job job;
  RewriteSettings& rewrite = job.options.rewrite;
  for (const std::string& name : strings("passes")) rewrite.only.insert(name);
  for (const std::string& name : strings("skip")) rewrite.skip.insert(name);
  // An empty list asks for no passes, which is not the same as giving no list.
  rewrite.max_rewrites =
      options.contains("passes") && rewrite.only.empty() ? 0 : options.value("maxRewrites", rewrite.max_rewrites);
  rewrite.log_entries = options.value("log", false);
  job.options.keep = strings("keep");
  job.options.train = options.value("train", false);
  job.options.interface = {by_name(options, "inputShapes"),
                           by_name(options, "inputLayouts"),
                           by_name(options, "outputLayouts"),
                           strings("inputs"),
                           strings("outputs"),
                           options.value("assumeEqualDims", false)};
  if (options.contains("opset")) job.options.opset = options.value("opset", uint64_t{0});
  read_precision(options, job);
  if (options.contains("target")) job.options.target = read_target(options["target"]);
  job.options.narrow = options.value("narrow", false);
  if (job.options.narrow && !job.options.target) fail(R"(the option "narrow" needs a "target")");
  job.print_after = strings("printAfter");
  job.as_text = is_text_format(options.value("format", "onnx"));
  job.external_data = options.value("externalData", false);
  job.check = options.value("check", false);
  if (options.contains("tolerance")) job.tolerance = options["tolerance"].get<double>();
  job.order = strings("order");
  return job;
}

Job read_sole_option(std::string_view text, std::string_view work, std::string_view key) {
  const Json given = parse_options(text, "the options");
  for (const auto& [other, value] : given.items()) {
    if (other != key) fail("{} has no option {}, only {}", work, quote(other), quote(key));
  }
  return read_job(given);
}

}  // namespace lathe
