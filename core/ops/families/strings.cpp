// Ops on strings, and the decoding of images from bytes.
//
// RegexFullMatch and ImageDecoder have no kernel: each needs a library that would outweigh the other kernels.
#include <algorithm>
#include <array>
#include <functional>
#include <set>

#include "kernels/strided.h"
#include "ops/common.h"

namespace lathe {
namespace {

using Strings = std::vector<std::string>;

void run_concat(Evaluation& call) {
  const Tensor heads = broadcast_to(call.input(0), call.output_dims(0));
  const Tensor tails = broadcast_to(call.input(1), call.output_dims(0));
  std::ranges::transform(heads.strings(), tails.strings(), call.allocate(0).mutable_strings().begin(), std::plus());
}

void infer_normalizer(Inference& call) {
  Shape shape = call.input(0).shape;
  if (!shape) return;
  if (shape->empty() || shape->size() > 2) fail("the input is {}, but must have 1 or 2 axes", call.input(0));
  const auto* stopwords = call.op.get<Strings>("stopwords");
  shape->back() = stopwords && !stopwords->empty() ? call.host.fresh_size({1, kMaxSize}) : maximum(shape->back(), 1);
  call.set_shape(0, std::move(shape));
}

// `action` is LOWER, UPPER or NONE.
std::string with_case(std::string text, std::string_view action) {
  if (action == "NONE") return text;
  const char first = action == "LOWER" ? 'A' : 'a';
  for (char& c : text) {
    if ((c & 0x80) != 0) fail("the case of letters outside ASCII depends on the platform");
    if (c >= first && c < first + 26) c ^= 'a' ^ 'A';
  }
  return text;
}

void run_normalizer(Evaluation& call) {
  const std::string_view action = call.op.text("case_change_action"), locale = call.op.text("locale", "");
  if (action != "NONE" && action != "LOWER" && action != "UPPER")
    fail("there is no case_change_action {}", quote(action));
  if (!locale.empty() && !locale.starts_with("en")) fail("the locale {} is not supported", quote(locale));
  Ints dims = call.input(0).dims();
  if (dims.size() == 2 && dims[0] != 1) fail("the input is {}, but must have one row", call.input(0));
  const std::string_view folding = call.op.flag("is_case_sensitive") ? "NONE" : "LOWER";
  std::set<std::string> stopwords;
  if (const auto* words = call.op.get<Strings>("stopwords")) {
    for (const std::string& word : *words) stopwords.insert(with_case(word, folding));
  }
  Strings kept;
  for (const std::string& word : call.input(0).strings()) {
    if (stopwords.empty() || !stopwords.contains(with_case(word, folding))) kept.push_back(with_case(word, action));
  }
  if (kept.empty()) kept.emplace_back();
  dims.back() = std::ssize(kept);
  call.set_output(0, Tensor::from_strings(std::move(dims), std::move(kept)));
}

void infer_split(Inference& call) {
  Shape shape = call.input(0).shape;
  call.set_shape(1, shape);
  if (shape) shape->emplace_back();
  call.set_shape(0, std::move(shape));
}

std::string_view without_outer_spaces(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

// As in ONNX Runtime, an empty string has no parts.
std::vector<std::string_view> split(std::string_view text, std::string_view delimiter, int64_t most_splits) {
  const bool merges_spaces = delimiter.empty();
  if (merges_spaces) {
    if (text.find_first_of("\t\n\v\f\r") != std::string_view::npos)
      fail("runtimes differ on whitespace other than spaces");
    delimiter = " ";
    text = without_outer_spaces(text);
  }
  std::vector<std::string_view> parts;
  if (text.empty()) return parts;
  for (size_t end = text.find(delimiter); end != std::string_view::npos && std::ssize(parts) != most_splits;
       end = text.find(delimiter)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + delimiter.size());
    if (merges_spaces) text = without_outer_spaces(text);
  }
  parts.push_back(text);
  return parts;
}

void run_split(Evaluation& call) {
  std::vector<std::vector<std::string_view>> rows;
  Ints counts;
  for (const std::string& text : call.input(0).strings()) {
    rows.push_back(split(text, call.op.text("delimiter", ""), call.op.integer("maxsplit", -1)));
    counts.push_back(std::ssize(rows.back()));
  }
  Ints dims = call.input(0).dims();
  dims.push_back(counts.empty() ? 0 : std::ranges::max(counts));
  Tensor parts = Tensor::allocate(DataType::String, dims);
  for (size_t i = 0; i < rows.size(); ++i)
    std::ranges::copy(rows[i], parts.mutable_strings().subspan(i * dims.back()).begin());
  call.set_output(0, std::move(parts));
  call.set_integers(1, counts);
}

void infer_image_decoder(Inference& call) {
  call.set_shape(0, Dims{{}, {}, call.op.text("pixel_format") == "Grayscale" ? 1 : 3});
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "StringConcat", .infer = broadcast_inputs, .kernel = run_concat, .elementwise = true},
    {.name = "StringNormalizer", .infer = infer_normalizer, .kernel = run_normalizer},
    {.name = "StringSplit", .infer = infer_split, .kernel = run_split},
    {.name = "RegexFullMatch", .infer = same_shape_as_input, .elementwise = true},
    {.name = "ImageDecoder", .infer = infer_image_decoder},
});

}  // namespace

OpFamily string_ops() { return kOps; }

}  // namespace lathe
