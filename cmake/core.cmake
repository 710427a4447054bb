# The `core` library. Its sources are compiled in groups, each with one precompiled header and, in the WebAssembly
# build, one optimization level.

# Parsing the standard library and the IR's headers would otherwise take two thirds of the compile time.
function(precompile_headers target)
  set(headers algorithm array bit cmath functional map numeric set unordered_map unordered_set ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "<\\0>")
  target_precompile_headers(${target} PRIVATE ${headers})
  # A precompiled header contains absolute paths, so a definition keeps ccache from sharing it between clones. They still
  # share objects: with `pch_external_checksum`, ccache hashes the .sum file and the preprocessed headers in its place.
  set(stem ${CMAKE_BINARY_DIR}/CMakeFiles/${target}.dir/cmake_pch.hxx)
  string(MD5 directory_hash ${CMAKE_BINARY_DIR})
  set_property(SOURCE ${stem}.cxx APPEND PROPERTY COMPILE_DEFINITIONS LATHE_BUILD_${directory_hash})
  file(CONFIGURE OUTPUT ${stem}.pch.sum CONTENT "${headers}")
  target_compile_options(${target} PRIVATE "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endfunction()

file(GLOB_RECURSE ungrouped_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} core/*.cpp)
list(REMOVE_ITEM ungrouped_sources core/cli/main.cpp)
if(EMSCRIPTEN)
  list(FILTER ungrouped_sources EXCLUDE REGEX "/native_[^/]*\\.cpp$")
endif()

add_library(core STATIC)
target_include_directories(core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/core>)
target_link_libraries(core PUBLIC $<BUILD_LOCAL_INTERFACE:libraries>)

# Moves the ungrouped sources whose path below core/ matches `path_regex` into the object library `group`. The other
# arguments are the project headers to precompile.
function(add_source_group group path_regex)
  set(sources ${ungrouped_sources})
  list(FILTER sources INCLUDE REGEX "^core/(${path_regex})")
  list(REMOVE_ITEM ungrouped_sources ${sources})
  add_library(${group} OBJECT ${sources})
  target_include_directories(${group} PRIVATE core)
  target_link_libraries(${group} PRIVATE libraries)
  precompile_headers(${group} support/error.h ${ARGN})
  target_sources(core PRIVATE $<TARGET_OBJECTS:${group}>)
  list(APPEND source_groups ${group})
  return(PROPAGATE ungrouped_sources source_groups)
endfunction()

add_source_group(core_arrays "(support|tensor|kernels)/" tensor/tensor.h)
add_source_group(core_graph "(abstract|ir|analysis|rewrite|draw|formats/onnx)/|(ops|formats)/[^/]*$" ir/model.h ops/op.h)
add_source_group(core_ops "(ops|text|runtime|formats)/" ir/model.h ops/op.h)
add_source_group(core_passes "." rewrite/pass.h)

# Only these files are rebuilt when the version changes.
file(GLOB api_sources CONFIGURE_DEPENDS core/api/*.cpp)
set_property(SOURCE ${api_sources} APPEND PROPERTY COMPILE_DEFINITIONS LATHE_VERSION="${version}")
