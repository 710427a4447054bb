// The libFuzzer target for binary ONNX. It goes through the detection of formats, so that is tried too.
#include "exercise.h"
#include "formats/formats.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace lathe;
  exercise([](const SourcePtr& source) { return read_model(source, any_data_file); }, {data, size});
  return 0;
}
