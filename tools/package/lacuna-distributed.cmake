# Gives lacuna::distributed and lacuna::distributed_static. Each brings in the rest of Lacuna, and the
# MPI that it was built for, since different MPIs cannot take each other's place.

add_library(lacuna::distributed SHARED IMPORTED)
add_library(lacuna::distributed_static STATIC IMPORTED)
set_target_properties(lacuna::distributed PROPERTIES
  IMPORTED_LOCATION "${_lacuna_prefix}/lib/liblacuna_distributed.so")
set_target_properties(lacuna::distributed_static PROPERTIES
  IMPORTED_LOCATION "${_lacuna_prefix}/lib/liblacuna_distributed.a")
target_link_libraries(lacuna::distributed INTERFACE lacuna::lacuna @LIBS@)
target_link_libraries(lacuna::distributed_static INTERFACE lacuna::static @LIBS@)
set_target_properties(lacuna::distributed lacuna::distributed_static PROPERTIES
  INTERFACE_COMPILE_DEFINITIONS "OMPI_SKIP_MPICXX;MPICH_SKIP_MPICXX"
  INTERFACE_INCLUDE_DIRECTORIES "@MPI_INCLUDE@")
