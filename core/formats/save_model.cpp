// Replaces a model's file and its data file so that the two fit each other at every moment.
#include <algorithm>
#include <ranges>

#include "formats/model_file.h"
#include "formats/onnx.h"
#include "support/error.h"
#include "support/output_file.h"
#include "support/path.h"
#include "text/printer.h"

namespace lathe {
namespace {

constexpr std::string_view kInputModelRole = "the input model";
constexpr std::string_view kInputDataRole = "a data file of the input model";

// Whether the model's weights are read from the file with this id.
bool has_data_in(System& system, const Model& model, const std::string& file_id) {
  return std::ranges::any_of(model.files | std::views::drop(1), [&](const std::string& path) {
    const std::optional<FileStatus> status = system.get_status(path);
    return status && status->id == file_id;
  });
}

bool is_in_place(System& system, const Model& model, const std::string& path) {
  return !model.files.empty() && system.real_path(path) == model.files[0];
}

// Whether the data file with this id serves the model that is about to be replaced, and not the input.
bool may_replace_data(System& system, const Model& model, const std::string& path, const std::string& data_file_id) {
  // Where `path` is a link, the model behind it lives on.
  if (system.read_link(path) || is_stream(system, path)) return false;
  if (has_data_in(system, model, data_file_id)) return is_in_place(system, model, path);
  try {
    return has_data_in(system, load_model(system, path), data_file_id);
  } catch (const Error&) {
    return false;
  }
}

// `path.data`, unless that is a symbolic link or another model may need it: then `path.1.data`, and so on.
std::string choose_data_path(System& system, const Model& model, const std::string& path) {
  for (int attempt = 0;; ++attempt) {
    std::string candidate = attempt == 0 ? path + ".data" : lathe::format("{}.{}.data", path, attempt);
    if (system.read_link(candidate)) continue;
    const std::optional<FileStatus> status = system.get_status(candidate);
    if (!status || may_replace_data(system, model, path, status->id)) return candidate;
  }
}

// A runtime looks for the data beside the path by which it opened the model, so a model with a data file can be
// written through a symbolic link only if the target is in the same directory. Otherwise this returns `path`.
std::string follow_local_links(System& system, const std::string& path) {
  if (!system.read_link(path) || is_stream(system, path)) return path;
  const std::string target = follow_links(system, path);
  return get_real_directory(system, target) == get_real_directory(system, path) ? target : path;
}

// A link into another directory is replaced, but only in place, where it is an entry of a cache like Hugging Face's.
void check_path_for_data(System& system, const Model& model, const std::string& path) {
  check_output_path(system, path, Links::Replace);
  if (system.read_link(path) && !is_stream(system, path) && !is_in_place(system, model, path)) {
    throw Error(lathe::format("cannot write a model with external data to {}", quote(path)),
                "it is a symbolic link into another directory, so the data file cannot be beside both paths",
                "name the link's target, or remove the link");
  }
}

// Two files cannot be renamed at once, and the old model would read the new data as its own. So it first gives way
// to an interim model, which names the new data by its temporary name.
void replace_pair(System& system, const Model& model, const std::string& path, OutputFile& file, OutputFile& data) {
  OutputFile interim(system, path, Links::Replace);
  write_onnx(encode_onnx(model, system.get_file_name(data.temporary_path())), interim.sink());
  interim.close();
  // A signal would remove the temporary data file while the interim model needs it.
  system.run_uninterrupted([&] {
    interim.commit();
    data.commit_keeping_temporary();
    file.commit();
    system.remove(data.temporary_path());
  });
}

void save_with_data(System& system, const Model& model, const std::string& path) {
  check_path_for_data(system, model, path);
  const std::string data_path = choose_data_path(system, model, path);
  const EncodedOnnx encoded = encode_onnx(model, system.get_file_name(data_path));
  OutputFile file(system, path, Links::Replace);
  write_onnx(encoded, file.sink());
  // A write that fails late must do so before anything is renamed.
  file.close();
  if (encoded.data.size() == 0) return file.commit();
  OutputFile data(system, data_path);
  encoded.data.write_to(data.sink());
  data.close();
  if (system.get_status(path) && !is_stream(system, path)) return replace_pair(system, model, path, file, data);
  system.run_uninterrupted([&] {
    data.commit();
    file.commit();
  });
}

void reserve_model_path(JobFiles& files, const std::string& path) {
  files.reserve_output(path, "the output model", kInputModelRole);
}

}  // namespace

bool has_text_extension(const std::string& path) { return lower_case(path).ends_with(".onnxtxt"); }

void check_model_name(const std::string& path, bool external_data) {
  if (!lower_case(path).ends_with(".onnx") && !has_text_extension(path)) {
    throw Error(lathe::format("cannot tell in which format to write {}", quote(path)),
                "the output must be a file, not a folder, and its extension chooses the format",
                "end its name in .onnx or .onnxtxt");
  }
  if (external_data && has_text_extension(path)) {
    throw Error(lathe::format("cannot write external data for {}", quote(path)),
                "a text model holds its weights itself", "end its name in .onnx");
  }
}

void add_model_inputs(JobFiles& files, const Model& model) {
  for (size_t i = 0; i < model.files.size(); ++i)
    files.add_input(model.files[i], i == 0 ? kInputModelRole : kInputDataRole);
}

void add_model_outputs(JobFiles& files, System& system, const Model& model, const std::string& path,
                       bool external_data) {
  reserve_model_path(files, path);
  if (has_text_extension(path)) return check_output_path(system, path);
  const std::string model_path = follow_local_links(system, path);
  if (external_data || model.had_external_data) {
    check_path_for_data(system, model, model_path);
  } else {
    check_output_path(system, path);
  }
  // Reserved in either case, since optimizing may take a model past 2 GiB.
  files.reserve_output(choose_data_path(system, model, model_path), "the data file of the output model",
                       kInputDataRole);
}

void save_model(System& system, const Model& model, const std::string& path, bool external_data) {
  check_model_name(path, external_data);
  JobFiles files(system);
  add_model_inputs(files, model);
  reserve_model_path(files, path);
  if (has_text_extension(path)) return write_file(system, path, print_model(model));
  if (!external_data && !model.had_external_data) {
    const EncodedOnnx encoded = encode_onnx(model);
    if (encoded.model.size() <= kMaxOnnxSize) {
      OutputFile file(system, path);
      write_onnx(encoded, file.sink());
      return file.commit();
    }
  }
  save_with_data(system, model, follow_local_links(system, path));
}

}  // namespace lathe
