# The WebAssembly module, core.wasm, and its glue, core.js. One module serves pages, workers and the Node.js command.
set(features -msimd128 -fwasm-exceptions)

# xxHash includes emscripten.h inside `extern "C"`, where its templates do not compile unless it came earlier.
target_compile_options(libraries INTERFACE ${features} "SHELL:-include emscripten.h")
target_compile_definitions(libraries INTERFACE HWY_COMPILE_ONLY_STATIC)

# The module is downloaded and compiled at each start, so only code that loops over elements or over every node is built
# for speed.
set(CMAKE_CXX_FLAGS_RELEASE "-Oz -DNDEBUG")
target_compile_options(core_arrays PRIVATE -O2)
target_compile_options(core_graph PRIVATE -Os)
# These files of the two groups take little time in a typical job.
set(cold_sources
  abstract/dim_print analysis/cost analysis/dim_names analysis/instantiate analysis/phases analysis/unknowns
  draw/captions draw/families draw/statistics draw/svg
  formats/formats formats/input_files formats/load_model formats/npy formats/save_model
  formats/onnx/datum formats/onnx/references ir/sparse
  ops/axes_of_lists ops/axes_of_rank ops/composite ops/dictionary ops/einsum ops/heads ops/host_op ops/loop_body
  ops/ml_scores ops/scan_output rewrite/checked_edit rewrite/pass_group rewrite/substitution rewrite/target
  support/error support/format support/job_files support/output_file support/path support/system)
list(TRANSFORM cold_sources REPLACE ".+" "core/\\0.cpp")
set_source_files_properties(${cold_sources} PROPERTIES COMPILE_OPTIONS -Oz SKIP_PRECOMPILE_HEADERS ON)

file(GLOB binding_sources CONFIGURE_DEPENDS wasm/*.cpp)
add_executable(module ${binding_sources})
set_target_properties(module PROPERTIES OUTPUT_NAME core)
target_link_libraries(module PRIVATE core embind)
precompile_headers(module emscripten/bind.h rewrite/pass.h)
target_link_options(module PRIVATE
  ${features}
  # Binaryen takes a tenth off the download, and leaves less for the engine to compile.
  -O2
  # A function is compiled whole at its first call, so large ones that may not run stay out of their only caller.
  -sBINARYEN_EXTRA_PASSES=--one-caller-inline-max-function-size=40
  -Wno-version-check
  --no-entry
  # The glue loads nothing and knows no host: wasm/src hands it an instance.
  -sINCOMING_MODULE_JS_API=instantiateWasm -sMODULARIZE=1 -sEXPORT_ES6=1 -sENVIRONMENT=web -sFILESYSTEM=0
  # No `eval`, which a content security policy would forbid.
  -sDYNAMIC_EXECUTION=0
  -sALLOW_MEMORY_GROWTH=1 -sINITIAL_MEMORY=32MB -sMAXIMUM_MEMORY=4GB
  # As large as a native main thread's, since passes recurse into nested graphs.
  -sSTACK_SIZE=8MB)

# See wasm/float_formatting.cpp.
set(fixed_symbol _ZNSt3__220__d2fixed_buffered_nEPcS0_dj)
set(scientific_symbol _ZNSt3__218__d2exp_buffered_nEPcS0_dj)
set_source_files_properties(wasm/float_formatting.cpp PROPERTIES
  COMPILE_DEFINITIONS "LATHE_FIXED_SYMBOL=\"${fixed_symbol}\";LATHE_SCIENTIFIC_SYMBOL=\"${scientific_symbol}\"")
target_link_options(module PRIVATE LINKER:--wrap=${fixed_symbol},--wrap=${scientific_symbol})
