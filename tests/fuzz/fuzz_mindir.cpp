// The libFuzzer target for MindIR.
#include "exercise.h"
#include "formats/mindir.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace lathe;
  exercise([](const SourcePtr& source) { return read_mindir(source, any_data_file); }, {data, size});
  return 0;
}
