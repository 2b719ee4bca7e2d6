/* The command line of dxc.exe or fxc.exe over one of their libraries, since no package has the programs. It adds no flag.
 *
 *   plain LIBRARY dxc|fxc WORDS...
 *
 * Without -Fo it prints DXIL and DXBC as text, and SPIR-V as it is. */
#include <fcntl.h>
#include <io.h>
#include <stdint.h>
#include <stdio.h>
#include <windows.h>

typedef struct { intptr_t (**methods)(); } Object;
#define CALL(object, slot, ...) (object)->methods[slot](object, ##__VA_ARGS__)
typedef struct { void *bytes; size_t size; uint32_t code_page; } Input;

static const uint32_t COMPILER[] = {0x73e22d93, 0x47f3e6ce, 0x66f0bfb5, 0xb0c1394f};
static const uint32_t I_COMPILER3[] = {0x228b4687, 0x47305a6a, 0x02970c90, 0x543f20b2};
static const uint32_t I_RESULT[] = {0x58346cda, 0x4497dde7, 0x876f6194, 0x59065eaf};
static const struct { const char *name; unsigned bits; } FXC_FLAGS[] = {
    {"-Od", 1 << 2}, {"-Zpr", 1 << 3}, {"-Zpc", 1 << 4}, {"-Gfa", 1 << 9}, {"-Gfp", 1 << 10}, {"-Gis", 1 << 13},
    {"-O0", 1 << 14}, {"-O2", 3 << 14}, {"-O3", 1 << 15}};

static HMODULE library;
static int wants_text = 1;

static Input contents(Object *blob) { return (Input){(void *)CALL(blob, 3), CALL(blob, 4)}; }

static void save(Object *blob, FILE *file) {
  if (blob) fwrite(contents(blob).bytes, 1, contents(blob).size, file);
}

static Object *dxc(Input source, char **words, int count) {
  static wchar_t wide[128][512], *arguments[128];
  for (int i = 0; i < count; i++) mbstowcs(arguments[i] = wide[i], words[i], 512);
  Object *compiler, *result, *blob = NULL;
  int status;
  GetProcAddress(library, "DxcCreateInstance")(COMPILER, I_COMPILER3, &compiler);
  CALL(compiler, 3, &source, arguments, count, NULL, I_RESULT, &result);
  CALL(result, 3, &status), CALL(result, 5, &blob);
  save(blob, stderr);
  if (status < 0) return NULL;
  CALL(result, 4, &blob);
  Input code = contents(blob);
  if (!wants_text || memcmp(code.bytes, "DXBC", 4)) return blob;
  CALL(compiler, 4, &code, I_RESULT, &result), CALL(result, 4, &blob);
  return blob;
}

static Object *fxc(Input source, char **words, int count) {
  char *profile = NULL, *entry = "main";
  unsigned bits = 0;
  for (int i = 0; i < count; i++) {
    if (!strcmp(words[i], "-T")) profile = words[i + 1];
    if (!strcmp(words[i], "-E")) entry = words[i + 1];
    for (size_t j = 0; j < sizeof FXC_FLAGS / sizeof *FXC_FLAGS; j++)
      if (!strcmp(words[i], FXC_FLAGS[j].name)) bits |= FXC_FLAGS[j].bits;
  }
  Object *blob = NULL, *errors = NULL;
  int status = GetProcAddress(library, "D3DCompile")(source.bytes, source.size, "shader.hlsl", NULL, NULL, entry, profile, bits, 0, &blob, &errors);
  save(errors, stderr);
  if (status < 0) return NULL;
  if (wants_text) GetProcAddress(library, "D3DDisassemble")(contents(blob).bytes, contents(blob).size, 0, NULL, &blob);
  return blob;
}

static LONG WINAPI die(EXCEPTION_POINTERS *crash) {
  fputs("the compiler crashed\n", stderr), fflush(stderr);
  TerminateProcess(GetCurrentProcess(), 70);
  return 0;
}

int main(int argc, char **argv) {
  static char bytes[1 << 20], folder[MAX_PATH];
  Input source = {bytes, 0, 65001};
  FILE *output = stdout;
  SetUnhandledExceptionFilter(die);
  _setmode(1, _O_BINARY);
  for (int i = 3; i < argc; i++) {
    if (strstr(argv[i], ".hlsl")) source.size = fread(bytes, 1, sizeof bytes, fopen(argv[i], "rb"));
    if (!strcmp(argv[i], "-Fo")) output = fopen(argv[i + 1], "wb"), wants_text = 0;
  }
  /* DXC looks for its validator beside itself. */
  *strrchr(strcpy(folder, argv[1]), '/') = 0;
  SetDllDirectoryA(folder);
  library = LoadLibraryA(argv[1]);
  Object *blob = (strcmp(argv[2], "dxc") ? fxc : dxc)(source, argv + 3, argc - 3);
  save(blob, output);
  return !blob;
}
