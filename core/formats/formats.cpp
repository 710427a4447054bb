#include "formats/formats.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "formats/mindir.h"
#include "formats/onnx.h"
#include "formats/tflite.h"
#include "support/error.h"
#include "text/parser.h"

namespace lathe {
namespace {

using namespace std::string_view_literals;

// Includes the signature of a tar archive, at offset 257.
constexpr size_t kHeadSize = 264;

// A kind of file that people take for a model, and the bytes that show it. In a signature, `?` matches any byte.
struct Lookalike {
  size_t offset;
  std::string_view signature;
  const char* what;
  const char* remedy;
};

constexpr const char* kExport = "export the model to ONNX with the framework that made it";
constexpr const char* kDownload = "download the file itself, by its raw or download link, signing in if need be";
constexpr const char* kExtract = "extract the model from it first";
constexpr const char* kGiveModel = "give the .onnx file instead";

// No signature may match binary ONNX, which starts with 0x08 and has the producer's name at offset 4.
constexpr auto kBinaryLookalikes = std::to_array<Lookalike>({
    {0, "PK\x03\x04", "a zip archive, such as a PyTorch checkpoint", "unpack it, or export it with torch.onnx.export"},
    {0, "\x80\x02", "a Python pickle, such as a PyTorch checkpoint", kExport},
    {0, "\x80\x03", "a Python pickle", kExport},
    {0, "\x80\x04\x95", "a Python pickle", kExport},
    {0, "\x80\x05\x95", "a Python pickle", kExport},
    {0, "\x89HDF", "an HDF5 file, such as a Keras model", kExport},
    {0, "GGUF", "a GGUF file", kExport},
    {4, "\0\0\0\0{\""sv, "a safetensors file, which holds weights but no graph", kExport},
    {2, "\0\0ET12"sv, "an ExecuTorch program", kExport},
    {2, "\0\0ORTM"sv, "in ONNX Runtime's own format", "use the .onnx file that it was made from"},
    {0, "\x93NUMPY", "a NumPy array", kGiveModel},

    {0, "\x1f\x8b", "a gzip archive", kExtract},
    {0, "BZh?1AY&SY", "a bzip2 archive", kExtract},
    {0, "\3757zXZ", "an xz archive", kExtract},
    {0, "\x28\xb5\x2f\xfd", "a Zstandard archive", kExtract},
    {0, "7z\xbc\xaf", "a 7-Zip archive", kExtract},
    {0, "Rar!\x1a", "a RAR archive", kExtract},
    {249, "\0\0\0\0\0\0\0\0ustar"sv, "a tar archive", kExtract},

    {0, "\x89PNG", "a PNG image", kGiveModel},
    {0, "\xff\xd8\xff", "a JPEG image", kGiveModel},
    {0, "GIF8?a", "a GIF image", kGiveModel},
    {0, "RIFF????WEBP", "a WebP image", kGiveModel},
    {0, "BM????\0\0\0\0"sv, "a BMP image", kGiveModel},
    {0, "II*\0"sv, "a TIFF image", kGiveModel},
    {0, "MM\0*"sv, "a TIFF image", kGiveModel},
    {0, "\0\0\1\0"sv, "an ICO image", kGiveModel},
    {0, "\0\0\0?ftypavi"sv, "an AVIF image", kGiveModel},
    {0, "\0\0\0?ftyphei"sv, "a HEIF image", kGiveModel},
    {0, "\0\0\0?ftyp"sv, "an MP4 or QuickTime media file", kGiveModel},
    {0, "\x1a\x45\xdf\xa3", "a WebM or Matroska video", kGiveModel},
    {0, "RIFF????AVI ", "an AVI video", kGiveModel},
    {0, "RIFF????WAVE", "a WAV audio file", kGiveModel},
    {0, "ID3", "an MP3 audio file", kGiveModel},
    {0, "fLaC", "a FLAC audio file", kGiveModel},
    {0, "OggS", "an Ogg media file", kGiveModel},

    {0, "%PDF-", "a PDF document", kGiveModel},
    {0, "\177ELF", "an ELF executable or library", kGiveModel},
    {0, "MZ", "a Windows executable or library", kGiveModel},
    {0, "\xff\xfe", "text in UTF-16", "save it as UTF-8"},
    {0, "\xfe\xff", "text in UTF-16", "save it as UTF-8"},
});

// In lower case, and after any white space.
constexpr auto kTextLookalikes = std::to_array<Lookalike>({
    {0, "version https://git-lfs", "a Git LFS pointer", "fetch the model with `git lfs pull`"},
    {0, "<!", "an HTML web page", kDownload},
    {0, "<html", "an HTML web page", kDownload},
    {0, "<?xml", "XML, such as a server's error page or an SVG image", kDownload},
    {0, "{", "JSON, such as a configuration or a server's error message", kGiveModel},
    {0, "<svg", "an SVG image", kGiveModel},
    {0, "%pdf-", "a PDF document", kGiveModel},
    {0, "ir_version:", "in protobuf's text format", "load it with onnx.load and save it as .onnx"},
});

void refuse_lookalikes(std::string_view head, std::span<const Lookalike> lookalikes) {
  for (const Lookalike& lookalike : lookalikes) {
    const std::string_view bytes = head.substr(std::min(lookalike.offset, head.size()), lookalike.signature.size());
    if (std::ranges::equal(lookalike.signature, bytes,
                           [](char expected, char actual) { return expected == '?' || expected == actual; })) {
      throw Error("the file is not an ONNX model", lathe::format("it is {}", lookalike.what), lookalike.remedy);
    }
  }
}

// Binary ONNX begins with a control character, the tag of its IR version.
bool is_text(std::string_view head) {
  return std::ranges::none_of(head, [](unsigned char c) { return c < '\t' || (c > '\r' && c < ' '); });
}

std::string first_words(std::string_view head) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (head.starts_with(kByteOrderMark)) head.remove_prefix(kByteOrderMark.size());
  return lower_case(head.substr(std::min(head.find_first_not_of(" \t\r\n"), head.size())));
}

}  // namespace

Model read_model(const SourcePtr& source, const DataFiles& data_files) {
  if (source->size() == 0) {
    throw Error("the file is empty", "a download or an export did not finish", "download or export it again");
  }
  const std::string head = read_range(*source, 0, std::min<uint64_t>(source->size(), kHeadSize));
  if (is_mindir(head)) return read_mindir(source, data_files);
  if (!is_text(head)) {
    if (is_tflite(head)) return read_tflite(source);
    refuse_lookalikes(head, kBinaryLookalikes);
    return read_onnx(source, data_files);
  }
  refuse_lookalikes(first_words(head), kTextLookalikes);
  return parse_model(read_all(*source));
}

}  // namespace lathe
