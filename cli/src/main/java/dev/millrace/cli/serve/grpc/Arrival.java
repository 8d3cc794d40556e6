package dev.millrace.cli.serve.grpc;

import dev.millrace.cli.serve.service.RequestBudget;
import dev.millrace.cli.serve.service.RequestBudget.Lease;
import dev.millrace.cluster.rpc.Statuses;
import dev.millrace.types.MillraceException;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.ServerStreamTracer;
import io.grpc.Status;

/**
 * Charges a request's bytes to the budget as they come off the network, long before a handler sees
 * the whole message. What a tracer throws ends the call, and frees its buffers at once.
 */
final class Arrival extends ServerStreamTracer {
  private static final Context.Key<Arrival> KEY = Context.key("millrace.arrival");

  private final Lease lease;
  private long bytes;

  private Arrival(Lease lease) {
    this.lease = lease;
  }

  static Factory factory(RequestBudget budget) {
    return new Factory() {
      @Override
      public ServerStreamTracer newServerStreamTracer(String method, Metadata headers) {
        return method.startsWith("grpc.health.") ? new Probe() : new Arrival(budget.open());
      }
    };
  }

  /** Returns that of the call which is being started on this thread. */
  static Arrival current() {
    return KEY.get();
  }

  Lease lease() {
    return lease;
  }

  /** Returns the bytes that have come so far. Only the network thread may ask. */
  long bytes() {
    return bytes;
  }

  @Override
  public Context filterContext(Context context) {
    return context.withValue(KEY, this);
  }

  @Override
  public void inboundWireSize(long more) {
    try {
      lease.take(more);
      bytes += more;
    } catch (MillraceException e) {
      lease.close();
      throw Statuses.encode(e).asRuntimeException();
    }
  }

  @Override
  public void streamClosed(Status status) {
    lease.close();
  }

  /** A health check is answered even when the budget is spent, so it must be small. */
  private static final class Probe extends ServerStreamTracer {
    private static final int MAX_BYTES = 4096;

    private long bytes;

    @Override
    public void inboundWireSize(long more) {
      bytes += more;
      if (bytes > MAX_BYTES) {
        throw Status.RESOURCE_EXHAUSTED
            .withDescription("The health check's request is too large.")
            .asRuntimeException();
      }
    }

    @Override
    public void inboundUncompressedSize(long more) {
      inboundWireSize(more);
    }
  }
}
