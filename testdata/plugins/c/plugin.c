// A plugin in C on wasi-libc. It reports its call count and the size of its input.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define IMPORT(name) __attribute__((import_module("extism:host/env"), import_name(name)))
#define EXPORT(name) __attribute__((export_name(name)))

IMPORT("input_length") uint64_t input_length(void);
IMPORT("alloc") uint64_t kernel_alloc(uint64_t size);
IMPORT("store_u8") void store_u8(uint64_t offset, uint32_t byte);
IMPORT("output_set") void output_set(uint64_t offset, uint64_t size);

static int calls;

static int32_t output(const char *json) {
  size_t size = strlen(json);
  uint64_t offset = kernel_alloc(size);
  for (size_t i = 0; i < size; i++) store_u8(offset + i, (uint8_t)json[i]);
  output_set(offset, size);
  return 0;
}

EXPORT("describe") int32_t describe(void) {
  return output("{\"prompts\":[{\"name\":\"measure\",\"arguments\":[{\"name\":\"word\",\"pattern\":\"[a-z]+\"}]}]}");
}

EXPORT("render") int32_t render(void) {
  char json[160];
  puts("measuring");
  fflush(stdout);
  snprintf(json, sizeof json,
           "{\"messages\":[{\"role\":\"user\",\"content\":{\"type\":\"text\",\"text\":\"call %d, %d bytes\"}}]}",
           ++calls, (int)input_length());
  return output(json);
}
