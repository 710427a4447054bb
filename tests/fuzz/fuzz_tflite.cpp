// The libFuzzer target for TFLite.
#include "exercise.h"
#include "formats/tflite.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace lathe;
  exercise(read_tflite, {data, size});
  return 0;
}
