/* DXC's command line, as far as hlslsmith uses it, over the native 1.6 library named by LIBRARY. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

typedef struct { long (**methods)(); } Object;
#define CALL(object, slot, ...) (object)->methods[(slot) + 2](object, ##__VA_ARGS__)

static const uint32_t COMPILER[] = {0x73e22d93, 0x47f3e6ce, 0x66f0bfb5, 0xb0c1394f};
static const uint32_t I_COMPILER3[] = {0x228b4687, 0x47305a6a, 0x02970c90, 0x543f20b2};
static const uint32_t I_RESULT[] = {0x58346cda, 0x4497dde7, 0x876f6194, 0x59065eaf};

static void save(Object *blob, FILE *file) {
  if (blob) fwrite((void *)CALL(blob, 3), 1, CALL(blob, 4), file);
}

int main(int argc, char **argv) {
  static char bytes[1 << 20];
  static wchar_t words[128][256], *arguments[128];
  struct { void *bytes; size_t size; uint32_t code_page; } input = {bytes, fread(bytes, 1, sizeof bytes, fopen("shader.hlsl", "rb")), 0};
  for (int i = 1; i < argc; i++) mbstowcs(arguments[i] = words[i], argv[i], 256);

  Object *compiler, *result, *blob = NULL;
  ((int (*)())dlsym(dlopen(LIBRARY, RTLD_NOW), "DxcCreateInstance"))(COMPILER, I_COMPILER3, &compiler);
  if (strcmp(argv[1], "-dumpbin")) CALL(compiler, 3, &input, arguments + 1, argc - 3, NULL, I_RESULT, &result);
  else CALL(compiler, 4, &input, I_RESULT, &result);

  int status;
  CALL(result, 3, &status);
  CALL(result, 5, &blob);
  save(blob, stderr);
  if (status < 0) return 1;
  CALL(result, 4, &blob);
  save(blob, fopen(argv[argc - 1], "wb"));
  return 0;
}
