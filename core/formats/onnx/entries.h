// StringStringEntryProto, in which ONNX keeps metadata and the places of external data.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "formats/onnx/fields.h"
#include "formats/wire_reader.h"
#include "formats/wire_writer.h"

namespace lathe::onnx {

inline std::pair<std::string, std::string> read_entry(WireReader in) {
  std::pair<std::string, std::string> entry;
  while (in.next()) {
    if (in.number() == EntryField::kKey) entry.first = in.text();
    if (in.number() == EntryField::kValue) entry.second = in.text();
  }
  return entry;
}

inline void write_entry(WireWriter& out, uint32_t field, std::string_view key, std::string_view value) {
  out.message(field, [&] {
    out.text(EntryField::kKey, key);
    out.text(EntryField::kValue, value);
  });
}

}  // namespace lathe::onnx
