# find_package(lacuna) gives lacuna::lacuna, the shared library, and lacuna::static.
if(TARGET lacuna::lacuna)
  return()
endif()

get_filename_component(_lacuna_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(lacuna::lacuna SHARED IMPORTED)
add_library(lacuna::static STATIC IMPORTED)
set_target_properties(lacuna::lacuna PROPERTIES
  IMPORTED_LOCATION "${_lacuna_prefix}/lib/liblacuna.so")
set_target_properties(lacuna::static PROPERTIES
  IMPORTED_LOCATION "${_lacuna_prefix}/lib/liblacuna.a"
  INTERFACE_LINK_OPTIONS -pthread)
set_target_properties(lacuna::lacuna lacuna::static PROPERTIES
  INTERFACE_COMPILE_FEATURES cxx_std_20
  INTERFACE_INCLUDE_DIRECTORIES "${_lacuna_prefix}/include")

unset(_lacuna_prefix)
