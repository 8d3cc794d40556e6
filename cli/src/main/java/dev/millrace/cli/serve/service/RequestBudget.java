package dev.millrace.cli.serve.service;

import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The memory that all requests and answers of a server may take together. When it runs out, clients
 * that are slow to send or to read lose their share first.
 */
public final class RequestBudget {
  /** A transfer that has taken this long gives way to other requests. */
  private static final long SLOW_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final long capacity;

  /** The leases that wait for their client, the one that has waited longest first. */
  private final SequencedSet<Lease> transfers = new LinkedHashSet<>();

  private long used;

  public RequestBudget(long capacity) {
    this.capacity = capacity;
  }

  /** Opens the account of one request, with nothing in it yet. */
  public Lease open() {
    return new Lease();
  }

  /** Returns the bytes that requests hold now. */
  public synchronized long used() {
    return used;
  }

  /** One request's share. Any thread may use it. */
  public final class Lease implements AutoCloseable {
    private long held;
    private long since;
    private @Nullable Consumer<MillraceException> cutOff;
    private boolean isClosed;

    private Lease() {}

    /**
     * Says that the server now waits for the client, to send the request or to read the answer.
     *
     * @param cutOff ends the request, without blocking, if its share has been given to another one
     */
    public void startTransfer(Consumer<MillraceException> cutOff) {
      synchronized (RequestBudget.this) {
        if (!isClosed) {
          this.cutOff = cutOff;
          since = System.nanoTime();
          transfers.addLast(this);
        }
      }
    }

    /** Says that the server no longer waits for the client. */
    public void endTransfer() {
      synchronized (RequestBudget.this) {
        transfers.remove(this);
      }
    }

    /**
     * Reserves memory that is about to be allocated.
     *
     * @throws MillraceException with RESOURCE_EXHAUSTED if there is not that much
     */
    public void take(long bytes) {
      take(bytes, capacity, "Once decoded, the request");
    }

    /**
     * Reserves an answer's memory. Answers may exceed the budget by half, so that new requests are
     * refused before finished work is thrown away.
     */
    public void takeForAnswer(long bytes) {
      take(bytes, capacity + capacity / 2, "The answer");
    }

    private void take(long bytes, long limit, String subject) {
      List<Lease> evicted = new ArrayList<>();
      boolean fits;
      synchronized (RequestBudget.this) {
        if (bytes > limit - held) {
          throw StatusCode.RESOURCE_EXHAUSTED.error(
              "%s needs more than the %d bytes that all requests may take together. Split it, or raise --max-request-memory-mb.",
              subject, capacity);
        }
        while (!isClosed && bytes > limit - used && hasSlowerOne()) {
          evicted.add(transfers.getFirst());
          evicted.getLast().close();
        }
        fits = !isClosed && bytes <= limit - used;
        if (fits) {
          add(bytes);
        }
      }
      evicted.forEach(Lease::evict);
      if (!fits) {
        throw StatusCode.RESOURCE_EXHAUSTED.error(
            "The server has no room for this request now. Try again later.");
      }
    }

    private boolean hasSlowerOne() {
      return !transfers.isEmpty()
          && !transfers.getFirst().equals(this)
          && System.nanoTime() - transfers.getFirst().since > SLOW_NANOS;
    }

    private void evict() {
      if (cutOff != null) {
        cutOff.accept(
            StatusCode.RESOURCE_EXHAUSTED.error(
                "The request was slow to arrive, and others needed its room. Try again later."));
      }
    }

    /** Counts memory that is in use already, such as an answer's, even beyond the budget. */
    public void add(long bytes) {
      synchronized (RequestBudget.this) {
        if (!isClosed) {
          held += bytes;
          used += bytes;
        }
      }
    }

    /** Gives back a part of what was taken. */
    public void release(long bytes) {
      add(-bytes);
    }

    /** Gives back everything. Closing twice does no harm. */
    @Override
    public void close() {
      synchronized (RequestBudget.this) {
        release(held);
        isClosed = true;
        transfers.remove(this);
      }
    }
  }
}
