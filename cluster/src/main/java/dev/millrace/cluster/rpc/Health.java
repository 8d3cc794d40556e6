package dev.millrace.cluster.rpc;

import static dev.millrace.host.Arguments.require;

import dev.millrace.proto.cluster.HealthCheckRequest;
import dev.millrace.proto.cluster.HealthCheckResponse;
import dev.millrace.proto.cluster.HealthCheckResponse.ServingStatus;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * gRPC's health check. The one in {@code grpc-services} would run on the application's version of
 * protobuf.
 */
public final class Health {
  private static final String SERVICE = "grpc.health.v1.Health";

  public static final Rpc<HealthCheckRequest, HealthCheckResponse> CHECK =
      Rpc.unary(SERVICE + "/Check", HealthCheckRequest.parser(), HealthCheckResponse.parser());

  private static final Rpc<HealthCheckRequest, HealthCheckResponse> WATCH =
      Rpc.streaming(SERVICE + "/Watch", HealthCheckRequest.parser(), HealthCheckResponse.parser());

  private final List<String> services;
  private final BooleanSupplier isServing;
  private final Set<Watcher> watchers = ConcurrentHashMap.newKeySet();

  public Health(List<String> services, BooleanSupplier isServing) {
    this.isServing = isServing;
    this.services = List.copyOf(services);
  }

  public ServerServiceDefinition definition() {
    var builder = ServerServiceDefinition.builder(SERVICE);
    new Service()
        .addImmediate(CHECK, this::check)
        .definition()
        .getMethods()
        .forEach(builder::addMethod);
    return builder.addMethod(WATCH.method(), (call, _) -> new Watcher(call)).build();
  }

  private HealthCheckResponse status(HealthCheckRequest request) {
    boolean known = request.getService().isEmpty() || services.contains(request.getService());
    ServingStatus status =
        isServing.getAsBoolean() ? ServingStatus.SERVING : ServingStatus.NOT_SERVING;
    return HealthCheckResponse.newBuilder()
        .setStatus(known ? status : ServingStatus.SERVICE_UNKNOWN)
        .build();
  }

  private HealthCheckResponse check(HealthCheckRequest request) {
    HealthCheckResponse response = status(request);
    if (response.getStatus() == ServingStatus.SERVICE_UNKNOWN) {
      throw StatusCode.NOT_FOUND.error(
          "This server has no service '%s'. It has %s.", request.getService(), services);
    }
    return response;
  }

  /** Tells those who watch, if their status has changed since they were last told. */
  public void update() {
    watchers.forEach(Watcher::update);
  }

  /** Ends the calls of those who watch, which would keep a stopping server waiting. */
  public void endWatches() {
    update();
    watchers.forEach(
        watcher -> watcher.end(Status.UNAVAILABLE.withDescription("The server is stopping.")));
  }

  private final class Watcher extends ServerCall.Listener<Payload> {
    private final ServerCall<Payload, Payload> call;
    private @Nullable HealthCheckRequest request;
    private @Nullable HealthCheckResponse told;
    private boolean hasEnded;

    Watcher(ServerCall<Payload, Payload> call) {
      this.call = call;
      call.request(2); // A second one is an error, but would stay in memory if it were not read.
    }

    @Override
    public synchronized void onMessage(Payload message) {
      try {
        require(request == null, "A watch takes one request.");
        request = WATCH.request(message);
        call.sendHeaders(new Metadata());
        watchers.add(this);
        update();
      } catch (MillraceException e) {
        end(Statuses.encode(e));
      }
    }

    synchronized void update() {
      if (request != null && !hasEnded) {
        HealthCheckResponse now = status(request);
        if (!now.equals(told)) {
          told = now;
          call.sendMessage(Payload.of(now));
        }
      }
    }

    synchronized void end(Status status) {
      watchers.remove(this);
      if (!hasEnded) {
        hasEnded = true;
        call.close(status, new Metadata());
      }
    }

    @Override
    public void onCancel() {
      watchers.remove(this);
    }
  }
}
