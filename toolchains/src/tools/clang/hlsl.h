// Stands in for Clang's own hlsl.h, which packaged builds leave out. They do have the generated declarations of most
// intrinsics. This adds the names of the types, and names for Clang's builtins, and computes nothing itself.

#define HLSLSMITH_ROWS(T, R) \
  typedef matrix<T, R, 1> T##R##x1; typedef matrix<T, R, 2> T##R##x2; \
  typedef matrix<T, R, 3> T##R##x3; typedef matrix<T, R, 4> T##R##x4; \
  typedef vector<T, R> T##R;
#define HLSLSMITH_SHAPES(T) HLSLSMITH_ROWS(T, 1) HLSLSMITH_ROWS(T, 2) HLSLSMITH_ROWS(T, 3) HLSLSMITH_ROWS(T, 4)

#define _HLSL_BUILTIN_ALIAS(builtin) __attribute__((clang_builtin_alias(builtin)))
#define _HLSL_AVAILABILITY(...)
#define _HLSL_16BIT_AVAILABILITY(...)

namespace hlsl {
typedef unsigned int uint;
typedef unsigned int uint32_t;
typedef int int32_t;
typedef unsigned long uint64_t;
typedef long int64_t;
typedef float float32_t;
typedef double float64_t;
HLSLSMITH_SHAPES(bool) HLSLSMITH_SHAPES(int) HLSLSMITH_SHAPES(uint) HLSLSMITH_SHAPES(half) HLSLSMITH_SHAPES(float)
HLSLSMITH_SHAPES(double) HLSLSMITH_SHAPES(int64_t) HLSLSMITH_SHAPES(uint64_t)
#ifdef __HLSL_ENABLE_16_BIT
typedef unsigned short uint16_t;
typedef short int16_t;
typedef half float16_t;
HLSLSMITH_SHAPES(int16_t) HLSLSMITH_SHAPES(uint16_t) HLSLSMITH_SHAPES(float16_t)
#endif

// Some generated declarations call helpers that only Clang's own headers define. No shader gets to use those.
namespace __detail { float absent(); }
#define ddx_impl(...) absent()
#define ddy_impl(...) absent()
#define dot2add_impl(...) absent()
#define faceforward_impl(...) absent()
#define fmod_impl(...) absent()
#define fmod_vec_impl(...) absent()
#define fwidth_impl(...) absent()
#define length_impl(...) absent()
#define lit_impl(...) absent()
#define reflect_impl(...) absent()
#define refract_impl(...) absent()
#define smoothstep_impl(...) absent()

#include "hlsl_alias_intrinsics_gen.inc"
#include "hlsl_inline_intrinsics_gen.inc"

#define HLSLSMITH_REINTERPRET(name, To) \
  template <typename T> To name(T value) { return __builtin_bit_cast(To, value); } \
  template <typename T, int N> vector<To, N> name(vector<T, N> value) { return __builtin_bit_cast(vector<To, N>, value); }
HLSLSMITH_REINTERPRET(asuint, uint) HLSLSMITH_REINTERPRET(asint, int) HLSLSMITH_REINTERPRET(asfloat, float)

template <typename T> _HLSL_BUILTIN_ALIAS(__builtin_hlsl_select) T select(bool, T, T);
template <typename T, int N>
_HLSL_BUILTIN_ALIAS(__builtin_hlsl_select) vector<T, N> select(vector<bool, N>, vector<T, N>, vector<T, N>);
template <typename T, int R, int C> _HLSL_BUILTIN_ALIAS(__builtin_hlsl_transpose) matrix<T, C, R> transpose(matrix<T, R, C>);
template <typename T, int R, int C> _HLSL_BUILTIN_ALIAS(__builtin_hlsl_mul) vector<T, C> mul(vector<T, R>, matrix<T, R, C>);
template <typename T, int R, int C> _HLSL_BUILTIN_ALIAS(__builtin_hlsl_mul) vector<T, R> mul(matrix<T, R, C>, vector<T, C>);
template <typename T, int R, int K, int C>
_HLSL_BUILTIN_ALIAS(__builtin_hlsl_mul) matrix<T, R, C> mul(matrix<T, R, K>, matrix<T, K, C>);
}

// A shader that calls one of these is refused, as by a build that lacks it.
#define HLSLSMITH_REFUSED(name) this_build_lacks_the_header_with_##name
#define ddx(...) HLSLSMITH_REFUSED(ddx)
#define ddy(...) HLSLSMITH_REFUSED(ddy)
#define distance(...) HLSLSMITH_REFUSED(distance)
#define dot2add(...) HLSLSMITH_REFUSED(dot2add)
#define faceforward(...) HLSLSMITH_REFUSED(faceforward)
#define fmod(...) HLSLSMITH_REFUSED(fmod)
#define fwidth(...) HLSLSMITH_REFUSED(fwidth)
#define length(...) HLSLSMITH_REFUSED(length)
#define lit(...) HLSLSMITH_REFUSED(lit)
#define reflect(...) HLSLSMITH_REFUSED(reflect)
#define refract(...) HLSLSMITH_REFUSED(refract)
#define smoothstep(...) HLSLSMITH_REFUSED(smoothstep)
