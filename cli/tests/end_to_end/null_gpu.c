// RADV's null device has AMD's compiler, but no memory, images or semaphores, and wgpu opens no device without those. This
// stands in for them, and drops all work. So pipelines are really built, and no shader runs.
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { DEVICE_LOCAL = 1, HOST_VISIBLE = 2, HOST_COHERENT = 4 };

// VkPhysicalDeviceMemoryProperties, VkMemoryRequirements, VkMemoryAllocateInfo, VkSemaphoreWaitInfo and
// VkCommandBufferAllocateInfo, as far as they are used.
typedef struct { uint32_t type_count, types[32][2], heap_count; uint64_t heaps[16][2]; } Memory;
typedef struct { uint64_t size, alignment; uint32_t type_bits; } Needs;
typedef struct { void *header[2]; uint64_t size; } AllocateInfo;
typedef struct { void *header[4]; const uint64_t *values; } WaitInfo;
typedef struct { void *header[3]; uint32_t level, count; } CommandsInfo;
typedef void *(*Lookup)(void *, const char *);

static Lookup device_lookup;
static uint64_t handles, last_awaited;

static int succeed(void) { return 0; }
static void get_memory(void *device, Memory *out) {
  *out = (Memory){1, {{DEVICE_LOCAL | HOST_VISIBLE | HOST_COHERENT}}, 1, {{1ull << 32, DEVICE_LOCAL}}};
}
static void get_memory_2(void *device, void **out) { get_memory(device, (Memory *)(out + 2)); }
static void get_needs(void *device, void *resource, Needs *out) { *out = (Needs){1 << 20, 256, 1}; }
static void get_needs_2(void *device, void *info, void **out) { get_needs(device, info, (Needs *)(out + 2)); }
static int allocate(void *device, AllocateInfo *info, void *allocator, void **out) { return *out = calloc(1, info->size), 0; }
static void release(void *device, void *memory) { free(memory); }
static int map(void *device, char *memory, uint64_t at, uint64_t size, uint32_t flags, void **out) { return *out = memory + at, 0; }
static int create_handle(void *device, void *info, void *allocator, uint64_t *out) { return *out = ++handles, 0; }
static int await(void *device, WaitInfo *info) { return last_awaited = info->values[0], 0; }
static int get_counter(void *device, void *semaphore, uint64_t *out) { return *out = last_awaited, 0; }
// The loader keeps its own table in the first word of each command buffer.
static int allocate_commands(void *device, CommandsInfo *info, void **out) {
  for (uint32_t at = 0; at < info->count; at++) out[at] = calloc(1, sizeof(void *));
  return 0;
}
static void *look_up_for_device(void *device, const char *name);

// The first whose text is a part of a function's name stands in for it.
static const struct { const char *text; void *function; } STAND_INS[] = {
    {"vkGetDeviceProcAddr", look_up_for_device}, {"DeviceMemoryProperties2", get_memory_2},
    {"DeviceMemoryProperties", get_memory},      {"MemoryRequirements2", get_needs_2},
    {"MemoryRequirements", get_needs},           {"vkAllocateMemory", allocate},
    {"vkFreeMemory", release},                   {"vkMapMemory", map},
    {"vkCreateSemaphore", create_handle},        {"vkCreateImage", create_handle},
    {"vkCreateFramebuffer", create_handle},      {"vkDestroyFramebuffer", succeed},
    {"vkWaitSemaphores", await},                 {"vkGetSemaphoreCounterValue", get_counter},
    {"vkDestroySemaphore", succeed},             {"vkDestroyImage", succeed},
    {"vkUnmapMemory", succeed},                  {"vkBind", succeed},
    {"vkUpdateDescriptorSets", succeed},         {"vkCmd", succeed},
    {"DeviceAddress", succeed},                  {"ObjectName", succeed},
    {"vkAllocateCommandBuffers", allocate_commands}, {"CommandBuffer", succeed},
    {"vkQueueSubmit", succeed},                  {"WaitIdle", succeed},
};

static void *stand_in(const char *name, void *function) {
  for (size_t at = 0; function && at < sizeof STAND_INS / sizeof *STAND_INS; at++)
    if (strstr(name, STAND_INS[at].text)) return STAND_INS[at].function;
  return function;
}

static void *look_up_for_device(void *device, const char *name) { return stand_in(name, device_lookup(device, name)); }

static void *real(const char *name) { return dlsym(dlopen("libvulkan_radeon.so", RTLD_NOW), name); }

void *vk_icdGetInstanceProcAddr(void *instance, const char *name) {
  void *function = ((Lookup)real(__func__))(instance, name);
  if (!strcmp(name, "vkGetDeviceProcAddr")) device_lookup = function;
  return stand_in(name, function);
}

int vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) { return ((int (*)(uint32_t *))real(__func__))(version); }
