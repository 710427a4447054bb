// The options of a custom op that keeps them as a FlexBuffers map.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace lathe::tflite {

class CustomOptions {
 public:
  // Throws an `Error` unless the bytes are a sound map.
  explicit CustomOptions(const std::string& bytes);

  // These throw an `Error` if there is neither such an entry nor a fallback. A boolean is 0 or 1.
  float number(const char* key, std::optional<float> fallback = {}) const;
  // A number from 1 to 2^24.
  int64_t count(const char* key, std::optional<float> fallback = {}) const;

 private:
  std::vector<uint8_t> bytes_;
};

}  // namespace lathe::tflite
