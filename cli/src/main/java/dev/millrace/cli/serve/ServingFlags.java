package dev.millrace.cli.serve;

import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The flags of {@code tensorflow_model_server} that have an effect. An empty text means none. */
final class ServingFlags {
  @Option(
      names = "--model_name",
      paramLabel = "NAME",
      description = "The model's name. Default: that of MODEL's folder, or else 'default'.")
  String modelName = "";

  @Option(
      names = "--model_base_path",
      paramLabel = "DIR",
      description = "A folder of numbered versions. The server waits for the first.")
  String basePath = "";

  @Option(
      names = "--model_config_file",
      paramLabel = "FILE",
      description = "Several models, with their version policies and labels.")
  String configFile = "";

  @Option(
      names = "--model_config_file_poll_wait_seconds",
      paramLabel = "N",
      description = "Read that file again this often. Default: never.")
  int configPollSeconds;

  @Option(
      names = "--file_system_poll_wait_seconds",
      paramLabel = "N",
      description = "Look for new versions this often, or with 0 never. Default: ${DEFAULT-VALUE}.")
  int pollSeconds = 1;

  @Option(
      names = "--port",
      paramLabel = "N",
      description = "The gRPC port, or 0 for none. Default: ${DEFAULT-VALUE}.")
  int port = 8500;

  @Option(
      names = "--grpc_socket_path",
      paramLabel = "FILE",
      description = "A Unix socket for gRPC.")
  String socketPath = "";

  @Option(
      names = "--grpc_channel_arguments",
      paramLabel = "K=V,K=V",
      description = "Settings such as grpc.max_connection_age_ms=2000.")
  String channelArguments = "";

  @Option(
      names = "--grpc_max_threads",
      paramLabel = "N",
      description = "The most threads that read gRPC requests. Default: half of the processors.")
  int grpcThreads;

  @Option(
      names = "--rest_api_port",
      paramLabel = "N",
      description = "The REST port, or 0 for none. Default: 8501 with MODEL, or else 0.")
  @Nullable Integer restPort;

  @Option(
      names = "--rest_api_num_threads",
      paramLabel = "N",
      description = "The threads that read REST requests. Default: by the processors.")
  int restThreads;

  @Option(
      names = "--rest_api_timeout_in_ms",
      paramLabel = "N",
      description = "The deadline of a REST call. Default: ${DEFAULT-VALUE}.")
  int restTimeoutMillis = 30_000;

  @Option(
      names = "--rest_api_enable_cors_support",
      arity = "0..1",
      fallbackValue = "true",
      converter = Switch.class,
      paramLabel = "BOOL",
      description = "Let web pages of any origin call the REST port.")
  boolean allowsCors;

  @Option(
      names = "--ssl_config_file",
      paramLabel = "FILE",
      description = "The key and certificates for TLS on both ports.")
  String sslFile = "";

  @Option(
      names = "--monitoring_config_file",
      paramLabel = "FILE",
      description = "Moves the Prometheus metrics of the REST port, or turns them off.")
  String monitoringFile = "";

  @Option(
      names = "--enable_batching",
      arity = "0..1",
      fallbackValue = "true",
      converter = Switch.class,
      paramLabel = "BOOL",
      description =
          "Merge waiting calls where rows are provably independent. Default: ${DEFAULT-VALUE}.")
  boolean batches = true;

  @Option(
      names = "--batching_parameters_file",
      paramLabel = "FILE",
      description = "Sets max_batch_size and max_enqueued_batches.")
  String batchingFile = "";

  @Option(
      names = "--saved_model_tags",
      paramLabel = "A,B",
      description = "The tags of the meta graph. Default: the only one, or else 'serve'.")
  String tags = "";

  @Option(
      names = "--enable_model_warmup",
      arity = "0..1",
      fallbackValue = "true",
      converter = Switch.class,
      paramLabel = "BOOL",
      description = "Warm a version up before it takes calls. Default: ${DEFAULT-VALUE}.")
  boolean warmsUp = true;

  @Option(
      names = "--max_num_load_retries",
      paramLabel = "N",
      description =
          "With 0, a model that cannot be loaded at the start ends the server. Otherwise it is tried until it loads.")
  int loadRetries = 5;

  @Option(
      names = "--allow_version_labels_for_unavailable_models",
      arity = "0..1",
      fallbackValue = "true",
      converter = Switch.class,
      paramLabel = "BOOL",
      description = "Let a new label name a version that is not there yet.")
  boolean allowsEarlyLabels;

  @Option(
      names = "--enable_signature_method_name_check",
      arity = "0..1",
      fallbackValue = "true",
      converter = Switch.class,
      paramLabel = "BOOL",
      description = "Classify and regress only with signatures of that method name.")
  boolean checksMethodNames;

  @Option(
      names = "--enable_serialization_as_tensor_content",
      arity = "0..1",
      fallbackValue = "true",
      converter = Switch.class,
      paramLabel = "BOOL",
      description = "Answer Predict in tensor_content instead of lists such as float_val.")
  boolean answersAsContent;

  @Option(
      names = "--tensorflow_intra_op_parallelism",
      paramLabel = "N",
      description = "The threads that one op may use. Default: all processors.")
  int intraOpThreads;

  @Option(
      names = "--tensorflow_inter_op_parallelism",
      paramLabel = "N",
      description =
          "The calls or batches that run at once. Default: one for each processor and 128 MiB of heap.")
  int interOpThreads;

  @Option(
      names = "--tensorflow_session_parallelism",
      paramLabel = "N",
      description = "Sets both of the above.")
  int sessionThreads;

  /** Reads a boolean as TensorFlow's flags do. */
  static final class Switch implements ITypeConverter<Boolean> {
    @Override
    public Boolean convert(String text) {
      return switch (text.toLowerCase(Locale.ROOT)) {
        case "true", "1" -> true;
        case "false", "0" -> false;
        default -> throw new TypeConversionException("'" + text + "' is neither true nor false");
      };
    }
  }
}
