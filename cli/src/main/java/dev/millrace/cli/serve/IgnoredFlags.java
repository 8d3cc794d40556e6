package dev.millrace.cli.serve;

import static dev.millrace.host.Arguments.require;

import java.util.List;
import java.util.function.Consumer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** The flags of {@code tensorflow_model_server} that are accepted only so that scripts work. */
public final class IgnoredFlags {
  private static final String ALTS = "--use_alts_credentials";

  /** The flags that have no effect for one reason. Those that end in '=' need a value. */
  private record Group(String reason, List<String> flags) {
    Group(String reason, String... flags) {
      this(reason, List.of(flags));
    }
  }

  private static final List<Group> GROUPS =
      List.of(
          new Group(
              "versions are loaded one at a time", "--num_load_threads=", "--num_unload_threads="),
          new Group(
              "a failed load is tried again after a second, and then less and less often",
              "--load_retry_interval_micros="),
          new Group(
              "warm-up repeats its requests until they run at full speed",
              "--num_request_iterations_for_warmup="),
          new Group(
              "no files and no unused parts of a model are kept in memory",
              "--flush_filesystem_caches",
              "--remove_unused_fields_from_bundle_metagraph"),
          new Group(
              "--batching_parameters_file holds for all models",
              "--enable_per_model_batching_parameters"),
          new Group(
              "it configures TensorFlow's own runtime",
              "--tensorflow_session_config_file=",
              "--platform_config_file=",
              "--thread_pool_factory_config_file=",
              "--per_process_gpu_memory_fraction=",
              "--mixed_precision=",
              "--xla_cpu_compilation_enabled",
              "--xla_gpu_compilation_enabled",
              "--skip_initialize_tpu"),
          new Group(
              "only saved_model.pb is served, not TensorFlow Lite",
              "--prefer_tflite_model",
              "--num_tflite_pools=",
              "--num_tflite_interpreters_per_pool="),
          new Group("use Java Flight Recorder to profile the server", "--enable_profiler"),
          new Group("the health check is always on", "--enable_grpc_healthcheck_service"),
          new Group("there is no ALTS", ALTS));

  private IgnoredFlags() {}

  public static void addTo(CommandSpec command) {
    for (Group group : GROUPS) {
      for (String flag : group.flags) {
        var option = OptionSpec.builder(flag.replace("=", "")).hidden(true);
        command.addOption(
            flag.endsWith("=")
                ? option.type(String.class).build()
                : option
                    .type(boolean.class)
                    .arity("0..1")
                    .fallbackValue("true")
                    .converters(new ServingFlags.Switch())
                    .build());
      }
    }
  }

  /** Writes a note for each of these flags that was given. */
  public static void explain(CommandSpec command, Consumer<String> notes) {
    var parsed = command.commandLine().getParseResult();
    // Going on would serve in cleartext what was meant to be protected.
    require(
        !parsed.matchedOptionValue(ALTS, false),
        "%s is not supported. Use TLS, with --ssl_config_file.",
        ALTS);
    for (Group group : GROUPS) {
      for (String flag : group.flags) {
        String name = flag.replace("=", "");
        if (parsed.hasMatchedOption(name)) {
          notes.accept(name + " has no effect: " + group.reason + ".");
        }
      }
    }
  }
}
