#include "api/api.h"

#include <nlohmann/json.hpp>

#include "api/inspection.h"
#include "api/options.h"
#include "formats/model_file.h"
#include "formats/onnx.h"
#include "text/printer.h"

namespace lathe {
namespace {

void write_text(const Model& model, Sink& out) {
  const std::string text = print_model(model);
  out.expect(text.size());
  out.write(bytes_of(text));
}

}  // namespace

std::string_view version() { return LATHE_VERSION; }

std::string to_text(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

Job read_library_job(std::string_view options) {
  Job job = read_job(parse_options(options, "the options"));
  if (job.external_data) throw Error(R"(the option "externalData" is for saving)", {}, "give it to `save`");
  if (!job.print_after.empty()) {
    throw Error(R"(the option "printAfter" is for the command)", "nothing is printed here",
                "take the text of the result at a rewrite");
  }
  return job;
}

std::string inspect_json(Model& model, std::string_view options) {
  const Job job = read_sole_option(options, "inspect", "inputShapes");
  return to_json(inspect(model, job.options.interface.input_shapes));
}

std::string passes_json(const std::vector<PassGroup>& pipeline) {
  Json passes = Json::array();
  for (const PassGroup& group : pipeline) {
    for (const Pass& pass : group.passes()) {
      Json rules = Json::array();
      for (const Rule& rule : pass.rules) rules.push_back({{"name", rule.name}, {"summary", rule.summary}});
      passes.push_back({{"name", pass.name}, {"summary", pass.summary}, {"group", group.name()}, {"rules", rules}});
    }
  }
  return to_text(passes);
}

void write_whole(const Model& model, std::string_view options, Sink& out) {
  if (read_sole_option(options, "writing", "format").as_text) return write_text(model, out);
  write_onnx(model, out);
}

bool write_files(const Model& model, const std::string& name, bool external_data, Sink& out, Sink& data) {
  check_model_name(name, external_data);
  if (name.contains('/') || name.contains('\\')) fail("the file name {} must not contain a directory", quote(name));
  if (has_text_extension(name)) {
    write_text(model, out);
    return false;
  }
  const bool has_data = external_data || model.had_external_data || onnx_size(model) > kMaxOnnxSize;
  const EncodedOnnx encoded = encode_onnx(model, has_data ? name + ".data" : "");
  write_onnx(encoded, out);
  encoded.data.write_to(data);
  return encoded.data.size() > 0;
}

}  // namespace lathe
