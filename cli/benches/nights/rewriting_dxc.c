/* Stands in for dxcompiler.dll. It replaces each OLD in a shader's source by NEW, and has the library at REAL compile that.
 * Without NEW, a shader that has OLD crashes it. */
#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum { COMPILE_SLOT = 3, SLOTS = 5 };
/* The first field of the id of IDxcCompiler3. */
#define COMPILER3 0x228b4687

typedef struct { const char *bytes; size_t size; uint32_t code_page; } Source;
typedef int32_t (*Compile)(void *self, const Source *, void *arguments, uint32_t count, void *includes, void *id, void *result);
typedef int32_t (*Create)(const GUID *, const GUID *, void ****);

static void *methods[SLOTS];
static Compile real_compile;

static int32_t compile(void *self, const Source *source, void *arguments, uint32_t count, void *includes, void *id, void *result) {
  /* No NEW is more than four times as long as its OLD. */
  char *text = malloc(4 * source->size + 1);
  size_t length = 0;
  for (size_t at = 0; at < source->size;) {
    /* The end of a longer name is another construct, as `step(` is in `smoothstep(`. */
    int is_inside_a_name = at > 0 && isalpha(OLD[0]) && isalpha((unsigned char)source->bytes[at - 1]);
    if (is_inside_a_name || source->size - at < strlen(OLD) || memcmp(source->bytes + at, OLD, strlen(OLD))) {
      text[length++] = source->bytes[at++];
      continue;
    }
#ifdef NEW
    memcpy(text + length, NEW, strlen(NEW));
    length += strlen(NEW);
    at += strlen(OLD);
#else
    __builtin_trap();
#endif
  }
  int32_t status = real_compile(self, &(Source){text, length, source->code_page}, arguments, count, includes, id, result);
  free(text);
  return status;
}

__declspec(dllexport) int32_t DxcCreateInstance(const GUID *class, const GUID *interface_id, void ****object) {
  Create create = (Create)(void *)GetProcAddress(LoadLibraryW(REAL), "DxcCreateInstance");
  int32_t status = create(class, interface_id, object);
  if (status >= 0 && interface_id->Data1 == COMPILER3) {
    real_compile = (Compile)(**object)[COMPILE_SLOT];
    for (int slot = 0; slot < SLOTS; slot++) methods[slot] = slot == COMPILE_SLOT ? (void *)compile : (**object)[slot];
    **object = methods;
  }
  return status;
}
