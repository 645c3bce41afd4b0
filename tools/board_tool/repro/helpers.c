/* The helper functions of reproducers. This file is never compiled as it is: c_file.py copies into each reproducer the
   definitions that it uses, with the comments above them. A line that ends in the comment "if CONDITION" or
   "unless CONDITION" is copied only where that holds. c_file.py also replaces the words in capitals that nothing
   here defines. */

static cl_int error, *status; /* unless threads */
static cl_int *status; /* if threads */
static _Thread_local cl_int error; /* if threads */

static cl_platform_id platform;

static cl_device_id device; /* unless devices */
static cl_device_id devices[DEVICES]; /* if devices */

static char **files;

#define STOP(code, ...) (fprintf(stderr, __VA_ARGS__), _Exit(*status = code))

#define TIMEOUT SECONDS /* seconds for a call */

static int status_for(cl_int code) { return IS_THE_FAULT ? 1 : 125; }

#define CHECK(...) ((error = __VA_ARGS__) ? STOP(125, "line %d: error %d\n", __LINE__, error) : (void)0) /* unless hang or any error */
#define CHECK(...) ((error = __VA_ARGS__) ? STOP(status_for(error), "line %d: error %d\n", __LINE__, error) : (void)0) /* if any error */
#define CHECK_CODE(...) ((error = __VA_ARGS__) ? STOP(125, "line %d: error %d\n", __LINE__, error) : (void)alarm(0)) /* if hang */
#define CHECK(...) (alarm(TIMEOUT), CHECK_CODE(__VA_ARGS__)) /* if hang */

#define EXPECT(...) ((__VA_ARGS__) ? (void)0 : STOP(1, "line %d: expected %s\n", __LINE__, #__VA_ARGS__))

#define EXPECT_EQUAL(a, b) (a == b ? (void)0 : STOP(1, "expected %#llx, found %#llx\n", 0ull + b, 0ull + a))

static int is_out_of_memory(cl_int code) {
  return code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_RESOURCES || code == CL_OUT_OF_HOST_MEMORY;
}

/* Takes the device with this name, or else the one at this position among the devices of all platforms. */
static void find_device(const char *wanted, cl_uint position) {
  cl_platform_id platforms[32];
  cl_device_id found[64];
  cl_uint platform_count = 0, count, seen = 0, best = 0;
  CHECK(clGetPlatformIDs(32, platforms, &platform_count));
  for (cl_uint p = 0; p < platform_count && p < 32; p++) {
    if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 64, found, &count) != CL_SUCCESS) continue; /* unless custom */
    if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_CUSTOM, 64, found, &count) != CL_SUCCESS && /* if custom */
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 64, found, &count) != CL_SUCCESS) continue; /* if custom */
    for (cl_uint d = 0; d < count && d < 64; d++) {
      char name[1024] = "";
      clGetDeviceInfo(found[d], CL_DEVICE_NAME, sizeof name, name, NULL);
      cl_uint score = 1 + 2 * (strstr(name, wanted) != NULL) + (seen++ == position);
      if (score > best) best = score, platform = platforms[p], device = found[d]; /* unless devices */
      if (score <= best || count < DEVICES) continue; /* if devices */
      best = score, platform = platforms[p]; /* if devices */
      for (cl_uint i = 0; i < DEVICES; i++) devices[i] = found[i == 0 ? d : i <= d ? i - 1 : i]; /* if devices */
    }
  }
  if (best == 0) STOP(125, "no device\n");
}

/* Allocates memory that starts `skew` bytes after a page boundary. */
static void *host_block(size_t size, size_t skew) {
  unsigned char *block = calloc(skew + size + 3 * 4096, 1);
  if (block == NULL) STOP(125, "no host memory\n");
  memset(block, 0xa5, skew + size + 3 * 4096); /* if guards */
  return block + 2 * 4096 - (size_t)block % 4096 + skew;
}

#define ON_STACK(size) (void *)(((size_t)(char[size + 128]){0} + 127) / 128 * 128)

/* Maps zeros, or a file with the same bytes, over these pages. If `flags` is 0, only their protection changes. */
static void replace_pages(void *pages, size_t size, int access, int flags) {
  FILE *file = flags == 0 || flags & MAP_ANONYMOUS ? NULL : tmpfile();
  if (file != NULL && write(fileno(file), pages, size) != (ssize_t)size) STOP(125, "no room for a file\n");
  if (flags == 0 ? mprotect(pages, size, access) != 0
                 : mmap(pages, size, access, flags | MAP_FIXED, file ? fileno(file) : -1, 0) == MAP_FAILED)
    STOP(125, "cannot replace the pages\n");
}

static int from_heap(const char *path, size_t size) {
  struct dma_heap_allocation_data request = {.len = size, .fd_flags = O_RDWR};
  int heap = open(path, O_RDONLY), allocated = ioctl(heap, DMA_HEAP_IOCTL_ALLOC, &request) == 0;
  close(heap);
  return allocated ? (int)request.fd : -1;
}

static int from_system_heap(size_t size) {
  int fd = from_heap("/dev/dma_heap/system", size);
  return fd >= 0 ? fd : from_heap("/dev/dma_heap/qcom,system", size);
}

static int from_cma_heap(size_t size) {
  int fd = from_heap("/dev/dma_heap/default_cma_region", size);
  if (fd < 0) fd = from_heap("/dev/dma_heap/linux,cma", size);
  return fd >= 0 ? fd : from_heap("/dev/dma_heap/reserved", size);
}

static int from_udmabuf(size_t size) {
  int pages = memfd_create("pages", MFD_ALLOW_SEALING), exporter = open("/dev/udmabuf", O_RDONLY), fd = -1;
  if (ftruncate(pages, size) == 0 && fcntl(pages, F_ADD_SEALS, F_SEAL_SHRINK) == 0)
    fd = ioctl(exporter, UDMABUF_CREATE, &(struct udmabuf_create){.memfd = pages, .size = size});
  close(pages), close(exporter);
  return fd;
}

static void *map_dma_buf(int fd, size_t size) {
  void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (data == MAP_FAILED) STOP(125, "no dma-buf\n");
  return data;
}

static void cpu_access(int fd, int when) {
  if (ioctl(fd, DMA_BUF_IOCTL_SYNC, &(struct dma_buf_sync){DMA_BUF_SYNC_RW | when}) != 0) STOP(125, "no sync\n");
}

static int guards_intact(const unsigned char *block, size_t size) {
  for (size_t i = 0; i < 256; i++)
    if ((block - 256)[i] != 0xa5 || block[size + i] != 0xa5) return 0;
  return 1;
}

/* Returns the word of test data that holds byte number `at`. */
static cl_uint random_word(cl_uint start, cl_uint salt, cl_ulong at) {
  cl_uint x = start + (cl_uint)(at / 4) * 0x9e3779b1u;
  x = ((x ^ x >> 16) + salt + (cl_uint)(at >> 34) * 0x85ebca6bu) * 0xc2b2ae35u;
  return x ^ x >> 16;
}

static cl_uint address_word(cl_uint start, cl_uint salt, cl_ulong at) {
  return (start + at / 4) ^ (salt + (at >> 34) * 0x85ebca6bu);
}

static cl_uint walking_word(cl_uint start, cl_uint salt, cl_ulong at) { return (void)salt, 1u << (start + at / 4) % 32; }

static cl_uint bits_of(float value) { return (union { float value; cl_uint bits; }){value}.bits; }

static double float_value(cl_uint bits) { return (union { cl_uint bits; float value; }){bits}.value; }

static double half_value(int h) { return (h >> 15 ? -1 : 1) * (h & 0x7c00 ? 1024.0 + h % 1024 : h % 1024 * 2.0) * (1u << (h >> 10 & 31)) / 0x1p25; }

static void compare(size_t i, ELEMENT found, ELEMENT expected) {
  if (found != expected) STOP(1, "element %zu: expected FORMAT, found FORMAT\n", i, SHOWN(expected), SHOWN(found));
}

/* Adds up the records of a checking kernel. The token shows that each work-item ran. */
static void tally(const void *records, size_t count, cl_uint token, cl_ulong size) {
  cl_ulong compared = 0, wrong = 0;
  for (const cl_uint *r = records; count-- != 0; r += 6) token -= r[0], compared += 16ull * r[1], wrong += r[2];
  if (token != 0 || compared != size) STOP(1, "the checking kernel did not run in full\n");
  if (wrong != 0) STOP(1, "the kernel found %llu wrong bytes\n", (unsigned long long)wrong);
}

static void check_limits(cl_device_id id) {
  cl_ulong largest, all;
  CHECK(clGetDeviceInfo(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, NULL));
  CHECK(clGetDeviceInfo(id, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof all, &all, NULL));
  EXPECT(0 < largest && largest <= all);
}

static void sleep_for(double seconds) {
  nanosleep(&(struct timespec){(time_t)seconds, (long)((seconds - (time_t)seconds) * 1e9)}, NULL);
}

/* Returns a dma-buf's reference count, after waiting up to 3 s for it to fall to `expected`. */
static int references_to(int fd, int expected) {
  char text[512];
  int references = 0;
  for (int round = 0; round == 0 || (round < 300 && references > expected); round++, sleep_for(0.01)) {
    sprintf(text, "/proc/self/fdinfo/%d", fd);
    FILE *file = fdopen(open(text, O_RDONLY), "r");
    if (file == NULL) STOP(125, "no %s\n", text);
    while (fgets(text, sizeof text, file) != NULL) sscanf(text, "count: %d", &references);
    fclose(file);
  }
  return references;
}

static cl_int status_of(cl_event event) {
  cl_int answer;
  if (clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof answer, &answer, NULL)) STOP(125, "no status\n");
  return answer;
}

/* Adds `value` to each word, and then keeps adding and subtracting for as long as the kernel runs. */
static void add_while_running(void *sums, size_t size, cl_uint value, cl_event kernel) {
  cl_uint *words = sums;
  for (size_t i = 0; i < size / 4; i++) __atomic_fetch_add(&words[i], value, __ATOMIC_RELAXED);
  for (cl_uint turn = 1; turn < 1000000 && (turn % 256 != 0 || status_of(kernel) > CL_COMPLETE); turn++)
    for (size_t i = 0; i < size / 2; i++) __atomic_fetch_add(&words[i / 2], i % 2 ? -turn : turn, __ATOMIC_RELAXED);
}

static void *sleep_and_set(void *event) { return sleep(1), clSetUserEventStatus(event, CL_COMPLETE), NULL; }

static void *sleep_long_and_set(void *event) { return sleep(19), sleep_and_set(event); }

/* Starts a thread that sets the user event, so that a call which waits for it can return. */
static void set_later(cl_event event, void *(*timer)(void *)) {
  pthread_t thread;
  if (clRetainEvent(event) || pthread_create(&thread, NULL, timer, event)) STOP(125, "no thread\n");
}

static void CL_CALLBACK set_user_event(cl_event earlier, cl_int state, void *event) {
  (void)state, clSetUserEventStatus(event, CL_COMPLETE), clReleaseEvent(event), clReleaseEvent(earlier);
}

/* Has the callback of `earlier` set the user event. */
static void set_from_callback(cl_event event, cl_event earlier) {
  CHECK(clRetainEvent(event) | clRetainEvent(earlier) | clSetEventCallback(earlier, CL_COMPLETE, set_user_event, event));
}

static void *wait_and_set(void *pair) {
  cl_event *events = pair;
  return clWaitForEvents(1, &events[1]), set_user_event(events[1], 0, events[0]), free(events), NULL;
}

/* Starts a thread that waits for `earlier`, and then sets the user event. */
static void set_from_thread(cl_event event, cl_event earlier) {
  cl_event *events = malloc(2 * sizeof *events);
  pthread_t thread;
  CHECK(clRetainEvent(events[0] = event) | clRetainEvent(events[1] = earlier));
  if (pthread_create(&thread, NULL, wait_and_set, events) || pthread_detach(thread)) STOP(125, "no thread\n");
}

struct callback { void *(*body)(void *); _Atomic int done; };

static struct callback callback;

static void CL_CALLBACK run_body(cl_event event, cl_int state, void *data) {
  (void)event, (void)state, callback.body(data), callback.done = 1;
}

/* Runs `body` in the callback of the event, and waits for that. */
static void call_back(cl_event event, void *(*body)(void *)) {
  callback.body = body, callback.done = 0;
  CHECK(clSetEventCallback(event, CL_COMPLETE, run_body, NULL) | clWaitForEvents(1, &event));
  while (!callback.done) usleep(1000);
}

static size_t heap_in_use(void) {
  _Pragma("GCC diagnostic ignored \"-Wdeprecated-declarations\"")
  struct mallinfo heap = mallinfo();
  return (unsigned)heap.uordblks + (unsigned)heap.hblkhd;
}

static size_t resident_memory(void) {
  size_t pages = 0;
  FILE *file = fopen("/proc/self/statm", "r");
  if (file == NULL || fscanf(file, "%*u %zu", &pages) != 1) STOP(125, "no /proc\n");
  return fclose(file), pages * sysconf(_SC_PAGESIZE);
}

static size_t mapping_count(void) {
  size_t lines = 0;
  FILE *file = fopen("/proc/self/maps", "r");
  if (file == NULL) STOP(125, "no /proc\n");
  for (int c; (c = getc(file)) != EOF;) lines += c == '\n';
  return fclose(file), lines;
}

static size_t entries_in(const char *path) {
  size_t count = 0;
  DIR *folder = opendir(path);
  if (folder == NULL) STOP(125, "no /proc\n");
  while (readdir(folder) != NULL) count++;
  return closedir(folder), count;
}

static void append_digit(_Atomic int *digits, int digit) { *digits = *digits * 10 + digit; }

static void CL_CALLBACK on_event(cl_event event, cl_int state, void *calls) { (void)event, (void)state, append_digit(calls, 1); }

static void *freed;

static void CL_CALLBACK on_free(cl_command_queue queue, cl_uint size, void **list, void *calls) {
  (void)queue, (void)size, freed = list[0], append_digit(calls, 1);
}

/* Waits up to 3 s for callbacks. It enqueues writes, since some drivers free an object only at the next command. */
static int await(_Atomic int *calls, int wanted, cl_context context, cl_device_id id) {
  for (int round = 0; usleep(10000), round < 300 && *calls < wanted; round++) {
    cl_command_queue queue = clCreateCommandQueue(context, id, 0, &error); CHECK(error);
    cl_mem scratch = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof round, NULL, &error);
    if (scratch) clEnqueueWriteBuffer(queue, scratch, CL_TRUE, 0, sizeof round, &round, 0, NULL, NULL), clReleaseMemObject(scratch);
    clFinish(queue), clReleaseCommandQueue(queue);
  }
  return *calls == wanted;
}

static pthread_t threads[64];

static size_t thread_count;

static void start_thread(void *(*body)(void *)) {
  if (pthread_create(&threads[thread_count++], NULL, body, NULL) != 0) STOP(125, "no thread\n");
}

static void join_threads(void) {
  while (thread_count != 0) pthread_join(threads[--thread_count], NULL);
}

/* XRT's cl_mem_ext_ptr_t. */
struct xilinx_pointer { unsigned bank; void *host_pointer, *kernel; };

/* Qualcomm's cl_mem_dmabuf_host_ptr. */
struct qualcomm_pointer { cl_uint allocation_type, cache_policy; int fd; void *pointer; };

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
  if (found.address == NULL) STOP(125, "the driver has no %s\n", name); /* unless missing call */
  if (found.address == NULL) STOP(1, "the driver has no %s\n", name); /* if missing call */
  return found.function;
}

#define EXTENSION(name) ((name##_fn *)extension(#name))

typedef struct command_buffer *cl_command_buffer_khr;

typedef struct semaphore *cl_semaphore_khr;

/* From version 0.9.5 of cl_khr_command_buffer on, each clCommand* call takes a property list. */
static int takes_properties(void) {
  static cl_name_version list[1024];
  clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof list, list, NULL); /* unless devices */
  clGetDeviceInfo(devices[0], CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof list, list, NULL); /* if devices */
  for (size_t i = 0; i < 1024; i++)
    if (strcmp(list[i].name, "cl_khr_command_buffer") == 0) return list[i].version >= CL_MAKE_VERSION(0, 9, 5);
  return 0;
}

#define RECORDER(name, ...) ((cl_int(*)(cl_command_buffer_khr, cl_command_queue, __VA_ARGS__))extension(name))

#define RECORD(name, commands, queue, ...) \
  (takes_properties() ? RECORDER(#name, const cl_ulong *, name##_PARAMETERS)(commands, queue, NULL, __VA_ARGS__) \
                      : RECORDER(#name, name##_PARAMETERS)(commands, queue, __VA_ARGS__))

static cl_program program_from_file(cl_context context, cl_uint count, const cl_device_id *ids, const char *path) {
  FILE *file = path != NULL ? fopen(path, "rb") : NULL;
  if (file == NULL || fseek(file, 0, SEEK_END) != 0) STOP(125, "name the binaries of the run as arguments\n");
  size_t sizes[64], size = ftell(file);
  unsigned char *binary = malloc(size);
  const unsigned char *binaries[64];
  rewind(file);
  if (binary == NULL || fread(binary, 1, size, file) != size) STOP(125, "cannot read %s\n", path);
  for (cl_uint i = 0; i < count; i++) sizes[i] = size, binaries[i] = binary;
  cl_program program = clCreateProgramWithBinary(context, count, ids, sizes, binaries, NULL, &error);
  CHECK(error);
  return program;
}

int main(void) { /* test() runs in a child process, which the driver may end in any way. For gdb, set NO_FORK=1. */ /* unless binaries */
int main(int argc, char **argv) { /* test() runs in a child process. For gdb, set NO_FORK=1. */ /* if binaries */
  (void)argc, files = argv; /* if binaries */
  int end = 0;
  status = mmap(NULL, sizeof *status, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  *status = 125;
  if (getenv("NO_FORK") || fork() == 0) alarm(SECONDS), test();
  if (wait(&end) > 0 && WIFSIGNALED(end)) psignal(WTERMSIG(end), "died");
  return *status; /* unless crash or hang */
  return WTERMSIG(end) == SIGALRM ? 125 : *status; /* if crash */
  return WTERMSIG(end) == SIGALRM || *status != 1 ? *status : 125; /* if hang */
}
