// Lavapipe, posing as a GPU, for the failures that only hardware has.
// A shader that holds the constant 0xdead0001 meets a watchdog, and one with 0xdead0002 gets no pipeline.
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

enum { DISCRETE_GPU = 2, DEVICE_LOST = -4, UNKNOWN_ERROR = -13 };
enum { MEETS_WATCHDOG = 0xdead0001, GETS_NO_PIPELINE = 0xdead0002 };

// The starts of VkPhysicalDeviceProperties, VkPhysicalDeviceProperties2 and VkShaderModuleCreateInfo.
typedef struct { uint32_t ids[4], type; char name[256]; } Properties;
typedef struct { void *header[2]; Properties properties; } Properties2;
typedef struct { void *header[3]; size_t bytes; const uint32_t *words; } ModuleInfo;
typedef void *(*Lookup)(void *, const char *);

static Lookup device_lookup;
static void (*get_properties)(void *, Properties *);
static void (*get_properties_2)(void *, Properties2 *);
static int (*create_module)(void *, const ModuleInfo *, void *, void *);
static int (*create_pipelines)(void *, void *, uint32_t, void *, void *, void *);
static int (*wait_for_semaphores)(void *, void *, uint64_t);
static uint32_t fate;

static void *real(const char *name) { return dlsym(dlopen("libvulkan_lvp.so", RTLD_NOW), name); }

static void disguise(Properties *properties) {
  properties->type = DISCRETE_GPU;
  strcpy(properties->name, "Fake GPU");
}

static void own_get_properties(void *device, Properties *out) {
  get_properties(device, out);
  disguise(out);
}

static void own_get_properties_2(void *device, Properties2 *out) {
  get_properties_2(device, out);
  disguise(&out->properties);
}

static int own_create_module(void *device, const ModuleInfo *info, void *allocator, void *out) {
  fate = 0;
  for (size_t at = 0; at < info->bytes / 4; at++)
    if (info->words[at] == MEETS_WATCHDOG || info->words[at] == GETS_NO_PIPELINE) fate = info->words[at];
  return create_module(device, info, allocator, out);
}

static int own_create_pipelines(void *device, void *cache, uint32_t count, void *infos, void *allocator, void *out) {
  return fate == GETS_NO_PIPELINE ? UNKNOWN_ERROR : create_pipelines(device, cache, count, infos, allocator, out);
}

static int own_wait_for_semaphores(void *device, void *info, uint64_t timeout) {
  if (fate != MEETS_WATCHDOG) return wait_for_semaphores(device, info, timeout);
  sleep(2);
  return DEVICE_LOST;
}

static void *own_device_lookup(void *device, const char *name);

static void *intercepted(const char *name, void *function) {
#define INTERCEPT(wanted, original) \
  if (function && !strcmp(name, wanted)) return original = function, own_##original;
  INTERCEPT("vkGetDeviceProcAddr", device_lookup)
  INTERCEPT("vkGetPhysicalDeviceProperties", get_properties)
  INTERCEPT("vkGetPhysicalDeviceProperties2", get_properties_2)
  INTERCEPT("vkCreateShaderModule", create_module)
  INTERCEPT("vkCreateComputePipelines", create_pipelines)
  INTERCEPT("vkWaitSemaphores", wait_for_semaphores)
  return function;
}

static void *own_device_lookup(void *device, const char *name) { return intercepted(name, device_lookup(device, name)); }

void *vk_icdGetInstanceProcAddr(void *instance, const char *name) {
  return intercepted(name, ((Lookup)real(__func__))(instance, name));
}

int vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) { return ((int (*)(uint32_t *))real(__func__))(version); }
