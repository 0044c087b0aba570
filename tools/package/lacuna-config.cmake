# find_package(lacuna) gives lacuna::lacuna, the shared library, and lacuna::static. The components
# `cuda` and `distributed` are found if the package was written with them.

if(CMAKE_VERSION VERSION_LESS 4.4)
  message(FATAL_ERROR "Lacuna needs CMake 4.4 or later")
endif()

if(NOT TARGET lacuna::lacuna)
  get_filename_component(_lacuna_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

  add_library(lacuna::lacuna SHARED IMPORTED)
  add_library(lacuna::static STATIC IMPORTED)
  set_target_properties(lacuna::lacuna PROPERTIES
    IMPORTED_LOCATION "${_lacuna_prefix}/lib/liblacuna.so")
  set_target_properties(lacuna::static PROPERTIES
    IMPORTED_LOCATION "${_lacuna_prefix}/lib/liblacuna.a")
  target_link_libraries(lacuna::static INTERFACE @LIBS@)
  set_target_properties(lacuna::lacuna lacuna::static PROPERTIES
    INTERFACE_COMPILE_FEATURES cxx_std_23
    INTERFACE_INCLUDE_DIRECTORIES "${_lacuna_prefix}/include")
  include("${CMAKE_CURRENT_LIST_DIR}/lacuna-distributed.cmake" OPTIONAL)

  unset(_lacuna_prefix)
endif()

set(lacuna_cuda_FOUND @CUDA@)
if(TARGET lacuna::distributed)
  set(lacuna_distributed_FOUND true)
endif()

foreach(_lacuna_component IN LISTS lacuna_FIND_COMPONENTS)
  if(lacuna_FIND_REQUIRED_${_lacuna_component} AND NOT lacuna_${_lacuna_component}_FOUND)
    set(lacuna_FOUND false)
    set(lacuna_NOT_FOUND_MESSAGE "this package of Lacuna was written without '${_lacuna_component}'")
  endif()
endforeach()
