# Builds the core natively (the command and the tests) or, under `emcmake`, as one WebAssembly module.
cmake_minimum_required(VERSION 4.4)

file(READ package.json package)
string(JSON version GET "${package}" version)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS package.json)
project(graphlathe LANGUAGES CXX)

option(LATHE_SANITIZE "Build with AddressSanitizer and UBSan, and verify the graph after each pass" OFF)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# Fused multiply-adds would make folded constants differ between the builds.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off -ffunction-sections -fdata-sections)

include(cmake/libraries.cmake)
include(cmake/licenses.cmake)
include(cmake/core.cmake)

if(EMSCRIPTEN)
  include(cmake/wasm.cmake)
else()
  include(cmake/native.cmake)
  include(cmake/install.cmake)
endif()
