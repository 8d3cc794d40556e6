package dev.millrace.cli.serve;

import static dev.millrace.host.Arguments.require;
import static java.lang.System.Logger.Level.WARNING;

import dev.millrace.cli.serve.grpc.ChannelArguments;
import dev.millrace.cli.serve.grpc.GrpcPort;
import dev.millrace.cli.serve.grpc.Methods;
import dev.millrace.cli.serve.metrics.RequestMetrics;
import dev.millrace.cli.serve.metrics.ServerMetrics;
import dev.millrace.cli.serve.rest.RestServer;
import dev.millrace.cli.serve.rest.RestSettings;
import dev.millrace.cli.serve.service.Catalog;
import dev.millrace.cli.serve.service.Inference;
import dev.millrace.cli.serve.service.ModelConfigs;
import dev.millrace.cli.serve.service.RequestLimits;
import dev.millrace.cli.serve.service.ServerTls;
import dev.millrace.cli.serve.service.Services;
import dev.millrace.cluster.rpc.Address;
import dev.millrace.cluster.rpc.ConfinedFiles;
import dev.millrace.host.Waiting;
import dev.millrace.model.ModelLoader;
import dev.millrace.proto.serve.BatchingParameters;
import dev.millrace.proto.serve.ModelConfig;
import dev.millrace.proto.serve.ModelServerConfig;
import dev.millrace.serving.Batching;
import dev.millrace.serving.ModelRepository;
import dev.millrace.serving.ServedModel;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A running model server: its repository, and the ports in front of it. */
public final class ModelServer implements AutoCloseable {
  private static final System.Logger LOG = System.getLogger("dev.millrace.serve");

  /** A step of stopping that waits for calls. */
  @FunctionalInterface
  private interface Drain {
    void run(Duration limit) throws InterruptedException;
  }

  private final ServerFlags flags;
  private final @Nullable ServerTls tls;
  private final InetAddress host;
  private final ModelRepository repository;
  private final RequestMetrics requests;
  private final Services services;
  private final ModelConfigs configs;
  private final List<String> addresses = new ArrayList<>();
  private final List<Drain> drains = new ArrayList<>();
  private final List<Runnable> closers = new ArrayList<>();
  private final CountDownLatch closed = new CountDownLatch(1);
  private @Nullable String restUrl;

  /**
   * Checks the flags and their files, loads the models, and then opens the ports.
   *
   * @param notes is told of the settings that have no effect
   */
  public ModelServer(ServerFlags flags, ModelLoader loader, Consumer<String> notes) {
    this.flags = flags;
    tls = flags.access.tls(flags.serving.sslFile);
    host = flags.access.address(tls != null);
    checkPorts();
    var _ = ConfinedFiles.to(flags.access.allowed); // Refuses a folder that is not there.
    var arguments =
        new ChannelArguments(
            flags.serving.channelArguments,
            argument -> notes.accept("The channel argument " + argument + " has no effect."));
    ModelServerConfig models = flags.models();
    if (models.getModelConfigList().getConfigList().stream()
        .anyMatch(ModelConfig::hasLoggingConfig)) {
      notes.accept("logging_config has no effect: requests are not logged.");
    }
    String metricsPath = flags.metricsPath();
    BatchingParameters parameters = flags.batchingParameters(notes);
    RequestLimits limits = flags.limits.requestLimits();
    ModelRepository.Builder settings = flags.repository(parameters);
    Supplier<String> metrics = () -> "";
    if (metricsPath != null) {
      var meters = new ServerMetrics();
      settings.metrics(meters.registry());
      closers.add(meters::close);
      metrics = meters::page;
    }
    repository = settings.build();
    requests = new RequestMetrics(repository);
    try {
      var catalog = new Catalog(repository);
      var inference = new Inference(catalog, limits, flags.serving.checksMethodNames);
      services = new Services(catalog, inference, limits, flags.limits.budget());
      configs = configs(loader, flags.batching(parameters));
      configs.load(models, flags.model == null && flags.serving.loadRetries != 0);
      openGrpc(arguments);
      openRest(metricsPath, metrics, notes);
    } catch (RuntimeException e) {
      closers.forEach(Runnable::run);
      repository.close();
      throw e;
    }
    if (!flags.serving.configFile.isEmpty() && flags.serving.configPollSeconds > 0) {
      Thread.ofPlatform().daemon().name("millrace-config").start(this::pollConfig);
    }
  }

  private void checkPorts() {
    for (int port : new int[] {flags.serving.port, flags.restPort()}) {
      require(port >= 0 && port <= 0xffff, "%d is not a port.", port);
    }
    require(
        flags.serving.port != 0 || flags.restPort() != 0 || !flags.serving.socketPath.isEmpty(),
        "At least one of --port, --grpc_socket_path and --rest_api_port must be set.");
  }

  private ModelConfigs configs(ModelLoader given, Batching batching) {
    int threads = flags.intraOpThreads();
    // TensorFlow Serving feeds any shape, and its own sample models rely on that.
    ModelLoader loader = (threads > 0 ? given.threads(threads) : given).checkShapes(false);
    return new ModelConfigs(
        repository,
        source ->
            source.withLoader(loader).withBatching(batching).withWarmUp(flags.serving.warmsUp),
        flags.access.allowed,
        flags.serving.allowsEarlyLabels);
  }

  private void openGrpc(ChannelArguments arguments) {
    List<SocketAddress> sockets = new ArrayList<>();
    if (flags.serving.port != 0) {
      sockets.add(new InetSocketAddress(host, flags.serving.port));
      addresses.add(new Address(flags.access.host, flags.serving.port) + " (gRPC)");
    }
    if (!flags.serving.socketPath.isEmpty()) {
      sockets.add(UnixDomainSocketAddress.of(flags.serving.socketPath));
      addresses.add("unix:" + flags.serving.socketPath + " (gRPC)");
    }
    int threads = Math.max(1, Runtime.getRuntime().availableProcessors() / 2);
    if (flags.serving.grpcThreads > 0) {
      threads = Math.min(threads, flags.serving.grpcThreads);
    }
    var port =
        new GrpcPort(
            new GrpcPort.Settings(sockets, tls, threads, flags.limits.maxConnections, arguments),
            services,
            new Methods(services, configs, flags.serving.answersAsContent),
            (model, method, failure, nanos) ->
                requests.record(model, method, "GRPC", failure, nanos));
    drains.add(port::drain);
    closers.add(port::close);
  }

  private void openRest(
      @Nullable String metricsPath, Supplier<String> metrics, Consumer<String> notes) {
    int port = flags.restPort();
    if (port == 0) {
      return;
    } else if (port == flags.serving.port) {
      notes.accept("--rest_api_port cannot be the same as --port, so REST is not served.");
      return;
    }
    ServingFlags given = flags.serving;
    var settings =
        new RestSettings(
            given.restThreads > 0 ? given.restThreads : Runtime.getRuntime().availableProcessors(),
            given.restTimeoutMillis > 0 ? Duration.ofMillis(given.restTimeoutMillis) : null,
            flags.limits.maxJsonDepth,
            flags.limits.maxConnections,
            given.allowsCors,
            metricsPath,
            metrics,
            requests);
    var rest = RestServer.start(services, settings, new InetSocketAddress(host, port), tls);
    drains.add(limit ->
        rest.drain().completeOnTimeout(null, limit.toNanos(), TimeUnit.NANOSECONDS).join());
    closers.add(rest::close);
    addresses.add(new Address(flags.access.host, port) + " (REST)");
    boolean isLocal = host.isAnyLocalAddress() || flags.access.host.equals("127.0.0.1");
    restUrl =
        (tls == null ? "http://" : "https://")
            + new Address(isLocal ? "localhost" : flags.access.host, port);
  }

  /** A bad file is reported once, and leaves the models as they are. */
  private void pollConfig() {
    String reported = "";
    try {
      while (!closed.await(flags.serving.configPollSeconds, TimeUnit.SECONDS)) {
        try {
          configs.load(flags.models(), false);
          reported = "";
        } catch (RuntimeException | OutOfMemoryError e) {
          String problem = Waiting.failure(e).getMessage();
          if (!problem.equals(reported)) {
            LOG.log(WARNING, "The models stay as they are. " + problem);
          }
          reported = problem;
        }
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }

  /** Returns the addresses, in words. */
  public String addresses() {
    return String.join(" and ", addresses);
  }

  /** Returns a shell command that calls the first model, if there is one and REST is served. */
  public Optional<String> sampleCall() {
    String url = restUrl;
    return url == null
        ? Optional.empty()
        : repository.models().stream()
            .filter(ServedModel::isAvailable)
            .findFirst()
            .map(model -> CurlLine.of(url, model.name(), model.savedModel()));
  }

  /** Waits until the server has been closed. */
  public void join() throws InterruptedException {
    closed.await();
  }

  /** Becomes unready, stops taking calls, and gives those that it has a bounded time to finish. */
  @Override
  public void close() {
    if (closed.getCount() == 0) {
      return;
    }
    services.catalog().startDraining();
    Duration limit = Duration.ofSeconds(flags.limits.drainSeconds);
    try {
      Thread.sleep(Duration.ofSeconds(flags.limits.drainDelaySeconds));
      inParallel(drains, limit);
      closers.forEach(Runnable::run);
      // Closing the ports has cancelled what was left, but a load in progress may hold this up.
      inParallel(List.of(_ -> repository.close()), Duration.ZERO);
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    } finally {
      closed.countDown();
    }
  }

  /** Runs the steps at once, and waits for them for a second more than their limit. */
  private static void inParallel(List<Drain> steps, Duration limit) throws InterruptedException {
    var done = new CountDownLatch(steps.size());
    for (Drain step : steps) {
      Thread.ofPlatform()
          .daemon()
          .name("millrace-drain")
          .start(() -> {
            try {
              step.run(limit);
            } catch (InterruptedException _) {
              Thread.currentThread().interrupt();
            } finally {
              done.countDown();
            }
          });
    }
    var _ = done.await(limit.toSeconds() + 1, TimeUnit.SECONDS);
  }
}
