package dev.millrace.cli.serve.grpc;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;
import static java.util.Map.entry;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;

/** The settings of gRPC's C library that {@code --grpc_channel_arguments} lists. */
public final class ChannelArguments {
  private static final Map<String, ObjIntConsumer<NettyServerBuilder>> SETTERS =
      Map.ofEntries(
          entry("grpc.max_receive_message_length", NettyServerBuilder::maxInboundMessageSize),
          entry("grpc.max_metadata_size", NettyServerBuilder::maxInboundMetadataSize),
          entry("grpc.max_concurrent_streams", NettyServerBuilder::maxConcurrentCallsPerConnection),
          entry("grpc.max_connection_age_ms", (b, n) -> b.maxConnectionAge(n, MILLISECONDS)),
          entry(
              "grpc.max_connection_age_grace_ms",
              (b, n) -> b.maxConnectionAgeGrace(n, MILLISECONDS)),
          entry("grpc.max_connection_idle_ms", (b, n) -> b.maxConnectionIdle(n, MILLISECONDS)),
          entry("grpc.keepalive_time_ms", (b, n) -> b.keepAliveTime(n, MILLISECONDS)),
          entry("grpc.keepalive_timeout_ms", (b, n) -> b.keepAliveTimeout(n, MILLISECONDS)),
          entry(
              "grpc.keepalive_permit_without_calls",
              (b, n) -> b.permitKeepAliveWithoutCalls(n != 0)),
          entry(
              "grpc.http2.min_ping_interval_without_data_ms",
              (b, n) -> b.permitKeepAliveTime(n, MILLISECONDS)));

  private final Map<String, Integer> values = new LinkedHashMap<>();

  /**
   * Parses {@code name=value,name=value}.
   *
   * @param ignored is given each argument that has no effect here
   */
  public ChannelArguments(String list, Consumer<String> ignored) {
    for (String argument : list.isEmpty() ? new String[0] : list.split(",", -1)) {
      String[] parts = argument.strip().split("=", 2);
      require(parts.length == 2, "--grpc_channel_arguments takes name=value, not '%s'.", argument);
      if (!SETTERS.containsKey(parts[0]) || parts[1].equals("-1")) {
        ignored.accept(argument);
      } else {
        require(
            parts[1].matches("\\d{1,18}"), "%s must be a number, not '%s'.", parts[0], parts[1]);
        values.put(parts[0], (int) Math.min(Long.parseLong(parts[1]), Integer.MAX_VALUE));
      }
    }
  }

  void applyTo(NettyServerBuilder builder) {
    values.forEach((name, value) -> {
      try {
        requireNonNull(SETTERS.get(name)).accept(builder, value);
      } catch (IllegalArgumentException e) {
        throw invalid("%s cannot be %d: %s", name, value, e.getMessage());
      }
    });
  }
}
