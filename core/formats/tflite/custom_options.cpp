#include "formats/tflite/custom_options.h"

// These keep the library to its headers, and free of streams.
#define FLATBUFFERS_LOCALE_INDEPENDENT 0
#define FLATBUFFERS_PREFER_PRINTF
#include <flatbuffers/flexbuffers.h>

#include "formats/tflite/flat_file.h"
#include "support/error.h"

namespace lathe::tflite {
namespace {

flexbuffers::Reference root_of(const std::vector<uint8_t>& terminated) {
  return flexbuffers::GetRoot(terminated.data(), terminated.size() - 1);
}

}  // namespace

CustomOptions::CustomOptions(const std::string& bytes) : bytes_(bytes.begin(), bytes.end()) {
  // The verifier does not see to it that a key ends within the buffer.
  bytes_.push_back(0);
  std::vector<uint8_t> visited;
  if (!flexbuffers::VerifyBuffer(bytes_.data(), bytes.size(), &visited) || !root_of(bytes_).IsMap()) {
    throw_damaged("the options of a custom op are malformed");
  }
}

float CustomOptions::number(const char* key, std::optional<float> fallback) const {
  const flexbuffers::Reference entry = root_of(bytes_).AsMap()[key];
  if (entry.IsNumeric() || entry.IsBool()) return entry.AsFloat();
  if (!fallback) fail("it lacks the option {}", key);
  return *fallback;
}

int64_t CustomOptions::count(const char* key, std::optional<float> fallback) const {
  constexpr float kMost = 1 << 24;
  const float value = number(key, fallback);
  if (!(value >= 1 && value <= kMost)) fail("its option {} is {}", key, value);
  return static_cast<int64_t>(value);
}

}  // namespace lathe::tflite
