/* What a reproducer may need. It gets only the definitions that it uses, and a line that ends in "if WORD" or
   "unless WORD" only where that holds. */

#define STOP(status, ...) (fprintf(stderr, __VA_ARGS__), _Exit(status))

#define CHECK(...) check(__VA_ARGS__, __LINE__) /* unless hang */
#define CHECK(...) (alarm(PATIENCE), check(__VA_ARGS__, __LINE__), (void)alarm(0)) /* if hang */

#define MAKE(...) CHECK(((__VA_ARGS__), error))

#define EXPECT(...) ((__VA_ARGS__) ? (void)0 : STOP(1, "line %d: not so: %s\n", __LINE__, #__VA_ARGS__))

static void check(cl_int error, int line) {
  if (error != CL_SUCCESS) STOP(2, "line %d: error %d\n", line, error); /* unless refusal */
  if (error != CL_SUCCESS) STOP(1, "line %d: error %d\n", line, error); /* if refusal */
}

#define EXPECT_ERROR(...) ((__VA_ARGS__) ? (void)0 : STOP(1, "line %d: the call returned %d\n", __LINE__, error))

static int out_of_memory(cl_int error) {
  return error == CL_MEM_OBJECT_ALLOCATION_FAILURE || error == CL_OUT_OF_RESOURCES || error == CL_OUT_OF_HOST_MEMORY;
}

static cl_platform_id platform;

static cl_device_id device; /* unless devices */
static cl_device_id device[64]; /* if devices */

/* Takes the device of this name, or else the one at this place among the devices of all platforms. */
static void find_device(const char *wanted, cl_uint place) {
  cl_platform_id platforms[32];
  cl_device_id devices[64];
  cl_uint platform_count = 0, count, seen = 0, best = 0;
  CHECK(clGetPlatformIDs(32, platforms, &platform_count));
  for (cl_uint p = 0; p < platform_count && p < 32; p++) {
    if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 64, devices, &count) != CL_SUCCESS) continue; /* unless custom */
    if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_CUSTOM, 64, devices, &count) != CL_SUCCESS && /* if custom */
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 64, devices, &count) != CL_SUCCESS) continue; /* if custom */
    for (cl_uint d = 0; d < count && d < 64; d++) {
      char name[1024] = "";
      clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL);
      cl_uint fit = 1 + 2 * (strstr(name, wanted) != NULL) + (seen++ == place);
      if (fit > best) best = fit, platform = platforms[p], device = devices[d]; /* unless devices */
      if (fit <= best) continue; /* if devices */
      best = fit, platform = platforms[p]; /* if devices */
      for (cl_uint i = 0; i < 64; i++) device[i] = i >= count ? NULL : devices[i == 0 ? d : i <= d ? i - 1 : i]; /* if devices */
    }
  }
}

/* Memory that starts `skew` bytes after a page boundary. */
static unsigned char *host_block(size_t size, size_t skew) {
  unsigned char *block = calloc(skew + size + 3 * 4096, 1);
  if (block == NULL) STOP(2, "no host memory\n");
  memset(block, 0xa5, skew + size + 3 * 4096); /* if guards */
  return block + 2 * 4096 - (size_t)block % 4096 + skew;
}

#define ON_STACK(size) (unsigned char *)(((size_t)(char[size + 128]){0} + 127) / 128 * 128)

/* Changes what whole pages are, in place. Those of a file keep their bytes, and without `flags` they stay. */
static void replace_pages(unsigned char *pages, size_t size, int access, int flags) {
  FILE *file = flags == 0 || flags & MAP_ANONYMOUS ? NULL : tmpfile();
  if (file != NULL && write(fileno(file), pages, size) != (ssize_t)size) STOP(2, "no room for a file\n");
  if (flags == 0 ? mprotect(pages, size, access) != 0
                 : mmap(pages, size, access, flags | MAP_FIXED, file ? fileno(file) : -1, 0) == MAP_FAILED)
    STOP(2, "cannot replace the pages\n");
}

static int from_heap(const char *path, size_t size) {
  struct dma_heap_allocation_data request = {.len = size, .fd_flags = O_RDWR};
  int heap = open(path, O_RDONLY), made = ioctl(heap, DMA_HEAP_IOCTL_ALLOC, &request) == 0;
  close(heap);
  return made ? (int)request.fd : -1;
}

static int from_cma_heap(size_t size) {
  int fd = from_heap("/dev/dma_heap/default_cma_region", size);
  if (fd < 0) fd = from_heap("/dev/dma_heap/linux,cma", size);
  return fd >= 0 ? fd : from_heap("/dev/dma_heap/reserved", size);
}

static int from_udmabuf(size_t size) {
  int pages = memfd_create("pages", MFD_ALLOW_SEALING), maker = open("/dev/udmabuf", O_RDONLY), fd = -1;
  if (ftruncate(pages, size) == 0 && fcntl(pages, F_ADD_SEALS, F_SEAL_SHRINK) == 0)
    fd = ioctl(maker, UDMABUF_CREATE, &(struct udmabuf_create){.memfd = pages, .size = size});
  close(pages), close(maker);
  return fd;
}

static unsigned char *map_dma_buf(int fd, size_t size) {
  unsigned char *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (data == MAP_FAILED) STOP(2, "no dma-buf\n");
  return data;
}

static void cpu_access(int fd, int when) {
  if (ioctl(fd, DMA_BUF_IOCTL_SYNC, &(struct dma_buf_sync){DMA_BUF_SYNC_RW | when}) != 0) STOP(2, "no sync\n");
}

static int guards_intact(const unsigned char *block, size_t size) {
  for (size_t i = 0; i < 256; i++)
    if ((block - 256)[i] != 0xa5 || block[size + i] != 0xa5) return 0;
  return 1;
}

/* A byte of test data. Each pattern is an endless stream of words. */
static unsigned char byte_of(const struct pattern *p, cl_ulong at) {
  if (p->period != 0) at %= p->period; /* if period */
  cl_uint x = p->start + (cl_uint)(at / 4) * 0x9e3779b1u; /* unless kind */
  cl_uint index = p->start + (cl_uint)(at / 4), x = p->start + (cl_uint)(at / 4) * 0x9e3779b1u; /* if kind */
  x = ((x ^ x >> 16) + p->salt) * 0xc2b2ae35u; /* unless laps */
  x = ((x ^ x >> 16) + p->salt + (cl_uint)(at >> 34) * 0x85ebca6bu) * 0xc2b2ae35u; /* if laps */
  x ^= x >> 16;
  if (p->kind == ADDRESS) x = index ^ (p->salt + (cl_uint)(at >> 34) * 0x85ebca6bu); /* if kind */
  if (p->kind == WALKING) x = 1u << index % 32; /* if kind */
  x = (x & p->keep) ^ p->flip; /* if keep */
  return ((unsigned char *)&x)[at % 4];
}

static void store(unsigned char *to, size_t size, const struct pattern *p, cl_ulong from) {
  for (size_t i = 0; i < size; i++) to[i] = byte_of(p, from + i);
}

static void compare(const unsigned char *got, size_t size, const struct pattern *p, cl_ulong from) {
  for (size_t i = 0; i < size; i++)
    if (got[i] != byte_of(p, from + i)) /* unless compared */
    if ((got[i] ^ byte_of(p, from + i)) & ((const unsigned char *)&p->compared)[(from + i) % 4]) /* if compared */
      STOP(1, "byte %zu of %zu is 0x%02x, not 0x%02x\n", i, size, got[i], byte_of(p, from + i));
}

/* Adds up the records of a checking kernel. The token shows that each work-item ran. */
static void tally(const void *records, size_t count, cl_uint token, cl_ulong size) {
  cl_ulong compared = 0, wrong = 0;
  for (const cl_uint *r = records; count-- != 0; r += 6) token -= r[0], compared += 16ull * r[1], wrong += r[2];
  if (token != 0 || compared != size) STOP(1, "the checking kernel did not run in full\n");
  if (wrong != 0) STOP(1, "the kernel found %llu wrong bytes\n", (unsigned long long)wrong);
}

static void check_limits(cl_device_id of) {
  cl_ulong largest, all;
  CHECK(clGetDeviceInfo(of, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, NULL));
  CHECK(clGetDeviceInfo(of, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof all, &all, NULL));
  EXPECT(0 < largest && largest <= all);
}

static void store_pointer(void *to, void *pointer) { memcpy(to, &pointer, sizeof pointer); }

static void sleep_for(double seconds) {
  nanosleep(&(struct timespec){(time_t)seconds, (long)((seconds - (time_t)seconds) * 1e9)}, NULL);
}

static void nap(void) {
  static long naps; /* if hang */
  if (++naps > PATIENCE * 1000L) STOP(1, "no progress\n"); /* if hang */
  sleep_for(0.001);
}

/* Waits 3 s for the references to a dma-buf to come down. */
static int references_to(int fd, int expected) {
  char text[512];
  int references = 0;
  for (int round = 0; round == 0 || (round < 300 && references > expected); round++, sleep_for(0.01)) {
    sprintf(text, "/proc/self/fdinfo/%d", fd);
    FILE *file = fdopen(open(text, O_RDONLY), "r");
    if (file == NULL) STOP(2, "no %s\n", text);
    while (fgets(text, sizeof text, file) != NULL) sscanf(text, "count: %d", &references);
    fclose(file);
  }
  return references;
}

static cl_int status_of(cl_event event) {
  cl_int status;
  CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
  return status;
}

/* Adds `value` to each word, and then adds and takes away for as long as the kernel runs. */
static void add_beside(void *sums, size_t size, cl_uint value, cl_event kernel) {
  cl_uint *words = sums;
  for (size_t i = 0; i < size / 4; i++) __atomic_fetch_add(&words[i], value, __ATOMIC_RELAXED);
  for (cl_uint turn = 1; turn < 1000000 && (turn % 256 != 0 || status_of(kernel) > CL_COMPLETE); turn++)
    for (size_t i = 0; i < size / 2; i++) __atomic_fetch_add(&words[i / 2], i % 2 ? -turn : turn, __ATOMIC_RELAXED);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Says whether the user event had been set before. */
static int gate(cl_event event, int set_it) {
  pthread_mutex_lock(&lock);
  int was_set = status_of(event) == CL_COMPLETE;
  if (set_it && !was_set) CHECK(clSetUserEventStatus(event, CL_COMPLETE));
  pthread_mutex_unlock(&lock);
  return was_set;
}

#define IS_SET(event) gate(event, 0)

#define SET(event) gate(event, 1)

struct timer { cl_event event; int seconds; };

static void *sleep_and_set(void *data) {
  struct timer *timer = data;
  sleep_for(timer->seconds), SET(timer->event);
  return NULL;
}

/* A call may block until the user event is set. */
static void set_later(cl_event event, int seconds) {
  pthread_t thread;
  struct timer *timer = malloc(sizeof *timer);
  CHECK(clRetainEvent(event));
  if (timer != NULL) *timer = (struct timer){event, seconds};
  if (timer == NULL || pthread_create(&thread, NULL, sleep_and_set, timer) != 0) STOP(2, "no thread\n");
}

/* Each callback counts itself. */
static int count_calls(int *calls, int more) {
  pthread_mutex_lock(&lock);
  int now = *calls += more;
  pthread_mutex_unlock(&lock);
  return now;
}

#define CALLS(calls) count_calls(&calls, 0)

static void CL_CALLBACK on_destruction(cl_mem object, void *calls) { (void)object, count_calls(calls, 1); }

static void CL_CALLBACK on_event(cl_event event, cl_int status, void *calls) { (void)event, (void)status, count_calls(calls, 1); }

static void *freed;

static void CL_CALLBACK on_free(cl_command_queue queue, cl_uint size, void **list, void *calls) {
  (void)queue, (void)size, freed = list[0], count_calls(calls, 1);
}

/* Where an object has several callbacks, each appends its number. */
struct digit { int *digits, number; };

static void CL_CALLBACK append_digit(cl_mem object, void *data) {
  const struct digit *own = data;
  (void)object, count_calls(own->digits, 9 * count_calls(own->digits, 0) + own->number);
}

/* Waits 3 s for callbacks. Some drivers free what a command used only when the next command comes. */
static int await(int *calls, int wanted, cl_context context, cl_device_id on) {
  for (int round = 0; sleep_for(0.01), round < 300 && count_calls(calls, 0) < wanted; round++) {
    cl_int error;
    cl_command_queue queue = clCreateCommandQueue(context, on, 0, &error);
    CHECK(error);
    cl_mem scrap = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof round, NULL, &error);
    if (scrap != NULL) clEnqueueWriteBuffer(queue, scrap, CL_TRUE, 0, sizeof round, &round, 0, NULL, NULL);
    if (scrap != NULL) clReleaseMemObject(scrap);
    clFinish(queue), clReleaseCommandQueue(queue);
  }
  return count_calls(calls, 0) == wanted;
}

static pthread_t threads[64];

static size_t thread_count;

static void start_thread(void *(*body)(void *)) {
  if (pthread_create(&threads[thread_count++], NULL, body, NULL) != 0) STOP(2, "no thread\n");
}

static void join_threads(void) {
  while (thread_count != 0) pthread_join(threads[--thread_count], NULL);
}

/* XRT's cl_mem_ext_ptr_t. */
struct xilinx_pointer { unsigned bank; void *host_pointer, *kernel; };

/* cl_mutable_dispatch_arg_khr and cl_mutable_dispatch_config_khr, from version 0.9.2 of their extension on. */
struct dispatch_arg { cl_uint arg_index; size_t arg_size; const void *arg_value; };

struct dispatch_config {
  void *command;
  cl_uint num_args, num_svm_args, num_exec_infos, work_dim;
  const struct dispatch_arg *arg_list, *arg_svm_list;
  const void *exec_info_list;
  const size_t *global_work_offset, *global_work_size, *local_work_size;
};

typedef void Function(void);

static Function *extension(const char *name) {
  union { void *address; Function *function; } found = {clGetExtensionFunctionAddressForPlatform(platform, name)};
  if (found.address == NULL) STOP(2, "the driver has no %s\n", name); /* unless refusal */
  if (found.address == NULL) STOP(1, "the driver has no %s\n", name); /* if refusal */
  return found.function;
}

#define EXTENSION(name) ((name##_fn *)extension(#name))

typedef struct command_buffer *cl_command_buffer_khr;

/* From version 0.9.5 of cl_khr_command_buffer on, each of these calls has a property list. */
static int takes_properties(void) {
  static cl_name_version list[1024];
  clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof list, list, NULL); /* unless devices */
  clGetDeviceInfo(device[0], CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof list, list, NULL); /* if devices */
  for (size_t i = 0; i < 1024; i++)
    if (strcmp(list[i].name, "cl_khr_command_buffer") == 0) return list[i].version >= CL_MAKE_VERSION(0, 9, 5);
  return 0;
}

#define RECORDER(name, ...) ((cl_int(*)(cl_command_buffer_khr, cl_command_queue, __VA_ARGS__))extension(name))

#define RECORD(name, commands, queue, ...) \
  (takes_properties() ? RECORDER(#name, const cl_ulong *, name##_PARAMETERS)(commands, queue, NULL, __VA_ARGS__) \
                      : RECORDER(#name, name##_PARAMETERS)(commands, queue, __VA_ARGS__))

static cl_program program_from_file(cl_context context, cl_uint count, const cl_device_id *devices, const char *path) {
  FILE *file = path != NULL ? fopen(path, "rb") : NULL;
  if (file == NULL || fseek(file, 0, SEEK_END) != 0) STOP(2, "name the binaries of the run as arguments\n");
  size_t sizes[64], size = ftell(file);
  unsigned char *binary = malloc(size);
  const unsigned char *binaries[64];
  rewind(file);
  if (binary == NULL || fread(binary, 1, size, file) != size) STOP(2, "cannot read %s\n", path);
  for (cl_uint i = 0; i < count; i++) sizes[i] = size, binaries[i] = binary;
  cl_int error;
  cl_program program = clCreateProgramWithBinary(context, count, devices, sizes, binaries, NULL, &error);
  CHECK(error);
  return program;
}

static void exited(void) { STOP(1, "the driver called exit()\n"); }
