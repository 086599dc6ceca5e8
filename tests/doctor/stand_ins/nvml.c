// NVML for the emulated card, whose 3 SMs it knows as the first. FAULT_NVML=second adds an H100.
#include <stdio.h>

#include "fault.h"

// NOLINTBEGIN(readability-identifier-naming)

static int cards[2];

static int has(const char* fault) { return is_planted("FAULT_NVML", fault); }

static int answer(unsigned* place, unsigned value) {
  *place = value;
  return 0;
}

static int answer_text(char* place, unsigned size, const char* text) {
  snprintf(place, size, "%s", text);
  return 0;
}

int nvmlInit_v2(void) {
  crash_or_hang("FAULT_NVML");
  return has("mismatch") ? 18 : 0;
}

int nvmlShutdown(void) { return 0; }

const char* nvmlErrorString(int status) { return status == 18 ? "version mismatch" : "unknown"; }

int nvmlSystemGetDriverVersion(char* text, unsigned size) {
  return answer_text(text, size, has("older") ? "570.1" : "580.2");
}

int nvmlDeviceGetCount_v2(unsigned* count) { return answer(count, has("second") ? 2 : 1); }

int nvmlDeviceGetHandleByIndex_v2(unsigned index, int** card) {
  *card = &cards[index];
  return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* bus, int** card) {
  return strcmp(bus, "0000:01:00.0") == 0 ? nvmlDeviceGetHandleByIndex_v2(0, card) : 6;
}

int nvmlDeviceGetName(const int* card, char* text, unsigned size) {
  return answer_text(text, size, card == cards ? "emulated GPU" : "H100");
}

int nvmlDeviceGetUUID(const int* card, char* text, unsigned size) {
  return answer_text(text, size, card == cards ? "GPU-first" : "GPU-second");
}

int nvmlDeviceGetCudaComputeCapability(const int* card, int* major, int* minor) {
  *major = 9;
  *minor = 0;
  return card == NULL;
}

int nvmlDeviceGetNumGpuCores(const int* card, unsigned* cores) {
  return answer(cores, 128 * (card == cards ? 3 : 132));
}

int nvmlDeviceGetMaxClockInfo(const int* card, int clock, unsigned* mhz) {
  return card == NULL || clock != 1 || answer(mhz, 1980);
}

int nvmlDeviceGetClockInfo(const int* card, int clock, unsigned* mhz) {
  return card != cards || clock != 1 || answer(mhz, has("hot") ? 600 : 1980);
}

// Only the older of this function's two names, as in drivers before 535.
int nvmlDeviceGetCurrentClocksThrottleReasons(const int* card, unsigned long long* reasons) {
  *reasons = has("hot") ? 0x48 : 0;
  return card != cards;
}

int nvmlDeviceGetCurrPcieLinkWidth(const int* card, unsigned* width) {
  return card != cards || answer(width, has("narrow") ? 4 : 16);
}

int nvmlDeviceGetMaxPcieLinkWidth(const int* card, unsigned* width) {
  return card != cards || answer(width, 16);
}

int nvmlDeviceGetCurrPcieLinkGeneration(const int* card, unsigned* generation) {
  return card != cards || answer(generation, 5);
}

// NOLINTEND(readability-identifier-naming)
