#include "runner/options/options.hpp"

#include <getopt.h>
#include <strings.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <ctime>

#include "base/random.hpp"
#include "base/system.hpp"

namespace clmemtest {
namespace {

// The memory that a test may hold with --quick, unless --max-memory or --full is given.
constexpr u64 quick_budget = 16 * MiB;

// The value of an option as it was typed. Each conversion refuses a value that is not of its kind.
struct Value {
  const char* option;
  const char* text;

  void require(bool valid, const char* wanted) const {
    if (!valid) refuse("--%s: '%s' is not %s", option, text, wanted);
  }
  const char* name() const {
    require(*text != '\0', "a name");
    return text;
  }
  u64 count(u64 low, u64 high, const char* wanted) const {
    u64 value = 0;
    require(parse_count(text, value) && value >= low && value <= high, wanted);
    return value;
  }
  u64 size() const {
    u64 bytes = 0;
    require(parse_size(text, bytes) && bytes >= MiB, "a size of at least 1 MiB, such as 512M or 1.5GiB");
    return bytes;
  }
  double time() const {
    double seconds = 0;
    require(parse_seconds(text, seconds) && seconds > 0, "a time above zero, such as 90, 30s, 10m or 2h");
    return seconds;
  }
  void add_to(Globs& globs) const {
    if (!globs.try_add(text)) refuse("more than %zu patterns of one kind", globs.size());
  }
};

void set_shard(Options& options, Value value) {
  const size_t slash = strcspn(value.text, "/");
  value.require(value.text[slash] == '/' &&
                    parse_count(Word("%.*s", static_cast<int>(slash), value.text).c_str(), options.shard) &&
                    parse_count(value.text + slash + 1, options.shards) && options.shard >= 1 &&
                    options.shard <= options.shards,
                "I/N with I from 1 to N, such as 2/4");
}

void set_seed(Options& options, Value value) {
  options.seed_given = strcasecmp(value.text, "random") != 0;
  // The clock of a board may start at the same second on every boot; its nanoseconds do not.
  const u64 entropy =
      static_cast<u64>(now() * 1e9) ^ scramble(time(nullptr)) ^ static_cast<u64>(getpid()) << 40;
  options.settings.seed =
      options.seed_given ? value.count(0, unlimited, "a whole number or 'random'") : scramble(entropy) >> 32;
}

void set_percent(Options& options, Value value) {
  const size_t length = strlen(value.text);
  const Word number("%.*s",
                    static_cast<int>(length > 1 && value.text[length - 1] == '%' ? length - 1 : length),
                    value.text);
  u64& percent = options.settings.alloc_percent;
  value.require(parse_count(number.c_str(), percent) && percent >= 1 && percent <= 100,
                "a whole number from 1 to 100");
}

Word version_text(u32 version) { return Word("%u.%u", version / 100, version / 10 % 10); }

void set_opencl_version(Options& options, Value value) {
  for (const u32 version : {100, 110, 120, 200, 210, 220, 300, 310}) {
    if (strcmp(value.text, version_text(version).c_str()) != 0) continue;
    options.opencl_version = version;
    return;
  }
  value.require(false, "one of 1.0, 1.1, 1.2, 2.0, 2.1, 2.2, 3.0 and 3.1");
}

struct Spec {
  const char* name;
  int argument;
  void (*set)(Options&, Value);
};

constexpr Spec specs[] = {
    {"list", no_argument, [](Options& o, Value) { o.action = Options::list; }},
    {"list-devices", no_argument, [](Options& o, Value) { o.action = Options::list_devices; }},
    {"list-traits", no_argument, [](Options& o, Value) { o.action = Options::list_traits; }},
    {"help", no_argument, [](Options& o, Value) { o.action = Options::help; }},
    {"version", no_argument, [](Options& o, Value) { o.action = Options::version; }},
    {"exclude", required_argument, [](Options& o, Value v) { v.add_to(o.excluded); }},
    {"require", required_argument, [](Options& o, Value v) { v.add_to(o.required); }},
    {"without", required_argument,
     [](Options& o, Value v) {
       if (!o.without.try_add(v.name())) refuse("more than %zu --without options", o.without.size());
     }},
    {"shard", required_argument, set_shard},
    {"start-after", required_argument, [](Options& o, Value v) { o.start_after = v.name(); }},
    {"fail-fast", no_argument, [](Options& o, Value) { o.fail_fast = true; }},
    {"keep-going", no_argument, [](Options& o, Value) { o.settings.keep_going = true; }},
    {"quick", no_argument, [](Options& o, Value) { o.settings.quick = true; }},
    {"device", required_argument, [](Options& o, Value v) { o.device = v.name(); }},
    {"library", required_argument, [](Options& o, Value v) { o.library = v.name(); }},
    {"bitstream", required_argument, [](Options& o, Value v) { o.bitstream = v.name(); }},
    {"bank", required_argument,
     [](Options& o, Value v) {
       o.bank = static_cast<u32>(v.count(0, 65535, "a whole number from 0 to 65535"));
     }},
    {"opencl-version", required_argument, set_opencl_version},
    {"full", no_argument, [](Options& o, Value) { o.settings.full = true; }},
    {"max-memory", required_argument, [](Options& o, Value v) { o.settings.max_memory = v.size(); }},
    {"bulk-size", required_argument, [](Options& o, Value v) { o.settings.bulk_size = v.size(); }},
    {"alloc-percent", required_argument, set_percent},
    {"no-fill", no_argument, [](Options& o, Value) { o.settings.no_fill = true; }},
    {"no-execute", no_argument, [](Options& o, Value) { o.settings.no_execute = true; }},
    {"seed", required_argument, set_seed},
    {"repeat", required_argument,
     [](Options& o, Value v) { o.repeat = v.count(1, 1000000000, "a whole number from 1 to 1000000000"); }},
    {"duration", required_argument, [](Options& o, Value v) { o.duration = v.time(); }},
    {"timeout", required_argument, [](Options& o, Value v) { o.timeout = v.time(); }},
    {"isolate", no_argument, [](Options& o, Value) { o.isolate = true; }},
    {"no-fork", no_argument, [](Options& o, Value) { o.no_fork = true; }},
    {"arena", required_argument, [](Options& o, Value v) { o.arena = v.size(); }},
    {"output", required_argument, [](Options& o, Value v) { o.output = v.name(); }},
    {"resume", no_argument, [](Options& o, Value) { o.resume = true; }},
    {"expect", required_argument,
     [](Options& o, Value v) {
       if (!o.expect.add(v.name())) refuse("more than %zu --expect files", o.expect.size());
     }},
    {"kmsg", no_argument, [](Options& o, Value) { o.kmsg = true; }},
    {"quiet", no_argument, [](Options& o, Value) { o.quiet = true; }},
    {"uncovered", no_argument, [](Options& o, Value) { o.uncovered = true; }},
    {"lava", no_argument, [](Options& o, Value) { o.lava = true; }},
    {"trace", required_argument, [](Options& o, Value v) { o.trace = v.name(); }},
    {"kernel-binary", required_argument, [](Options& o, Value v) { o.kernel_binary = v.name(); }},
    {"save-kernel-binary", required_argument, [](Options& o, Value v) { o.save_kernel_binary = v.name(); }},
};

// What getopt_long returns for a pattern, and for the first of `specs`.
constexpr int pattern_code = 1;
constexpr int first_code = 256;

void apply(Options& options, int code, const char* typed) {
  if (code == pattern_code) return Value{"", optarg}.add_to(options.patterns);
  if (code == 'h') {
    options.action = Options::help;
    return;
  }
  if (code >= first_code)
    return specs[code - first_code].set(options, {specs[code - first_code].name, optarg});
  if (optopt >= first_code)
    refuse("--%s %s", specs[optopt - first_code].name, code == ':' ? "needs a value" : "takes no value");
  refuse("unknown or ambiguous option '%s'; see --help", typed);
}

}  // namespace

Options parse_options(int argc, char** argv) {
  option table[count_of(specs) + 1] = {};
  for (size_t i = 0; i < count_of(specs); ++i)
    table[i] = {specs[i].name, specs[i].argument, nullptr, first_code + static_cast<int>(i)};
  Options options;
  if (argc > 0) options.program = argv[0];
  for (int at = optind, code = 0; (code = getopt_long(argc, argv, "-:h", table, nullptr)) != -1; at = optind)
    apply(options, code, argv[at]);
  for (; optind < argc; ++optind) Value{"", argv[optind]}.add_to(options.patterns);

  if (options.resume && options.output == nullptr) refuse("--resume needs --output FILE");
  if (options.isolate && options.no_fork) refuse("--isolate and --no-fork exclude each other");
  if (options.kernel_binary != nullptr && options.save_kernel_binary != nullptr)
    refuse("--kernel-binary and --save-kernel-binary exclude each other");
  Settings& settings = options.settings;
  options.memory_given = settings.full || settings.max_memory != 0 || settings.bulk_size != 0;
  if (settings.quick && !settings.full && settings.max_memory == 0) settings.max_memory = quick_budget;
  const char* type = getenv("CL_DEVICE_TYPE");
  options.device_from_environment = options.device == nullptr && type != nullptr && *type != '\0';
  if (options.device_from_environment) options.device = type;
  return options;
}

Line conditions_text(const Options& options, Line (*quote)(const char*)) {
  const Options defaults;
  const Settings& settings = options.settings;
  Line text;
  const auto add_name = [&](const char* option, const char* value) {
    if (value != nullptr) text.add(" --%s %s", option, quote(value).c_str());
  };
  const auto add_size = [&](const char* option, u64 bytes) {
    bytes % MiB == 0 ? text.add(" --%s %lluM", option, bytes / MiB) : text.add(" --%s %llu", option, bytes);
  };
  add_name("library", options.library);
  add_name("device", options.device);
  add_name("kernel-binary", options.kernel_binary);
  add_name("bitstream", options.bitstream);
  if (options.bank != Options::no_bank) text.add(" --bank %u", options.bank);
  if (options.opencl_version != 0)
    text.add(" --opencl-version %s", version_text(options.opencl_version).c_str());
  if (settings.quick) text.add(" --quick");
  if (settings.full) text.add(" --full");
  if (settings.max_memory != 0) add_size("max-memory", settings.max_memory);
  if (settings.bulk_size != 0) add_size("bulk-size", settings.bulk_size);
  if (settings.alloc_percent != defaults.settings.alloc_percent)
    text.add(" --alloc-percent %llu", settings.alloc_percent);
  if (settings.no_fill) text.add(" --no-fill");
  if (settings.no_execute) text.add(" --no-execute");
  if (options.arena != defaults.arena) add_size("arena", options.arena);
  if (options.timeout != defaults.timeout) text.add(" --timeout %.10g", options.timeout);
  for (const char* name : options.without) add_name("without", name);
  return text;
}

Line without_option(const Traits& traits) { return Line(" --without %s", traits_text(traits, "+").c_str()); }

Word rounds_text(u64 repeat, double seconds) {
  Word text;
  if (repeat != 1) text.add(" --repeat %llu", repeat);
  if (seconds != 0) text.add(" --duration %.0f", seconds < 1 ? 1 : seconds);
  return text;
}

Line rerun_command(const Options& options, u32 device_index) {
  Line command("%s%s", printable_shell_word(options.program).c_str(),
               conditions_text(options, printable_shell_word).c_str());
  if (options.device == nullptr) command.add(" --device %u", device_index);
  return command.add(" --seed %llu", options.settings.seed);
}

}  // namespace clmemtest
