# Settings and helpers that every folder's targets share.

# -O3 makes Trestle no faster, and its build slower.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# Records have defaults so that an initializer may name only some of their members.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
add_link_options(-Wl,--gc-sections)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict) # GCC bug 105329: false alarms inside std::string.
  add_compile_options(-Wno-maybe-uninitialized) # False alarms inside absl::InlinedVector.
endif()
set(CMAKE_COMPILE_WARNING_AS_ERROR ${TRESTLE_WARNINGS_AS_ERRORS})

# Lets `target` and those that link it include "FOLDER/...". The source root is on no include path, so including a
# folder that a target may not use fails to build.
function(trestle_expose_folder target scope folder)
  set(root ${PROJECT_BINARY_DIR}/folders/${folder})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} ${scope} ${root})
endfunction()
