/* A native DXC with symbols. It is the library named by LIBRARY, and crashes two calls deep on a shader that has `boom`. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

/* The old native library has two more slots before each interface's own methods. */
enum { COMPILE = 3 + 2, SLOTS = 8 };
typedef struct { const void *bytes; size_t size; } Input;
typedef long (*Method)();
static Method methods[SLOTS], real_compile;

static __attribute__((noinline)) long lower_boom(volatile long *nowhere) { return *nowhere; }

static long compile(void *self, Input *source, void *arguments, unsigned count, void *handler, void *kind, void *result) {
  if (memmem(source->bytes, source->size, "boom", 4)) return lower_boom(NULL) + 1;
  return real_compile(self, source, arguments, count, handler, kind, result);
}

long DxcCreateInstance(const unsigned *class, void *kind, Method ***object) {
  long status = ((Method)dlsym(dlopen(LIBRARY, RTLD_NOW), "DxcCreateInstance"))(class, kind, object);
  if (*class == 0x73e22d93 && *object) {
    memcpy(methods, **object, sizeof methods);
    real_compile = methods[COMPILE];
    methods[COMPILE] = compile;
    **object = methods;
  }
  return status;
}
