#pragma once

// Marks code that compiles both for the CPU and for a CUDA thread. It is always inlined: a copy
// left out of line by an AVX-512 source file could be the one that the linker keeps for everyone.
#ifdef __CUDACC__
#define LACUNA_PORTABLE __host__ __device__ __forceinline__
#else
#define LACUNA_PORTABLE inline __attribute__((always_inline))
#endif

// Marks code that only a CUDA thread runs, or a simulated one.
#ifdef __CUDACC__
#define LACUNA_DEVICE __device__ __forceinline__
#else
#define LACUNA_DEVICE inline
#endif

// Unrolls a loop in a CUDA thread, so that the arrays which it indexes stay in registers.
#ifdef __CUDA_ARCH__
#define LACUNA_UNROLL _Pragma("unroll")
#else
#define LACUNA_UNROLL
#endif
