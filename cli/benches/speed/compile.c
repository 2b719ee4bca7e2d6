/* The baseline's dxc.exe and fxc.exe, which the packages lack. Compiles standard input to the file out.bin.
 *
 *   compile FOLDER dxcompiler.dll ARGUMENTS...
 *   compile FOLDER OTHER.dll PROFILE FLAG_BITS */
#include <stdio.h>
#include <windows.h>

#define METHOD(object, slot) ((INT_PTR(*)())(*(void ***)(object))[slot])

static const GUID COMPILER = {0x73e22d93, 0xe6ce, 0x47f3, {0xb5, 0xbf, 0xf0, 0x66, 0x4f, 0x39, 0xc1, 0xb0}};
static const GUID I_COMPILER3 = {0x228b4687, 0x5a6a, 0x4730, {0x90, 0x0c, 0x97, 0x02, 0xb2, 0x20, 0x3f, 0x54}};
static const GUID I_RESULT = {0x58346cda, 0xdde7, 0x4497, {0x94, 0x61, 0x6f, 0x87, 0xaf, 0x5e, 0x06, 0x59}};

int wmain(int count, wchar_t **words) {
  static char text[1 << 20], profile[16];
  struct { char *text; size_t size; UINT code_page; } source = {text, fread(text, 1, sizeof text, stdin), CP_UTF8};
  void *compiler, *result, *code = NULL;
  HRESULT status = E_FAIL;
  SetDllDirectoryW(words[1]);
  HMODULE library = LoadLibraryW(words[2]);
  INT_PTR (*create)() = GetProcAddress(library, "DxcCreateInstance"), (*fxc)() = GetProcAddress(library, "D3DCompile");
  if (create) {
    create(&COMPILER, &I_COMPILER3, &compiler);
    METHOD(compiler, 3)(compiler, &source, words + 3, count - 3, NULL, &I_RESULT, &result);
    METHOD(result, 3)(result, &status);
    METHOD(result, 4)(result, &code);
  } else if (fxc) {
    wcstombs(profile, words[3], sizeof profile - 1);
    status = fxc(text, source.size, "shader", NULL, NULL, "main", profile, _wtoi(words[4]), 0, &code, NULL);
  }
  if (status < 0) return 1;
  FILE *out = fopen("out.bin", "wb");
  fwrite((void *)METHOD(code, 3)(code), 1, METHOD(code, 4)(code), out);
  return fclose(out);
}
