package dev.millrace.types;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Lets one thread abort work that another started. Once cancelled, it stays so. */
public final class Cancellation {
  private final Set<Registration> registrations = new LinkedHashSet<>();
  private volatile @Nullable MillraceException reason;

  /** Creates a scope that has not been cancelled. */
  public Cancellation() {}

  /** Makes the work under this scope end with CANCELLED. */
  public void cancel() {
    cancel(StatusCode.CANCELLED.error("The operation was cancelled."));
  }

  /** Makes the work under this scope end with {@code why}, unless it is cancelled already. */
  public void cancel(MillraceException why) {
    List<Registration> due;
    synchronized (registrations) {
      if (reason != null) {
        return;
      }
      reason = why;
      due = List.copyOf(registrations);
      registrations.clear();
    }
    RuntimeException failure = null;
    for (Registration registration : due) {
      try {
        registration.callback.run();
      } catch (RuntimeException e) {
        // The other callbacks release blocked threads, so they must still run.
        failure = failure == null ? e : failure;
      }
    }
    if (failure != null) {
      throw failure;
    }
  }

  /** Tells whether this scope has been cancelled. */
  public boolean isCancelled() {
    return reason != null;
  }

  /** Returns why this scope was cancelled, if it was. */
  public Optional<MillraceException> reason() {
    return Optional.ofNullable(reason);
  }

  /** Throws the reason for the cancellation, if there has been one. */
  public void throwIfCancelled() {
    MillraceException why = reason;
    if (why != null) {
      throw why;
    }
  }

  /**
   * Arranges for {@code callback} to run once, on the thread that cancels. If the scope is
   * cancelled already, the callback never runs and the result says so.
   */
  public Registration onCancel(Runnable callback) {
    synchronized (registrations) {
      var registration = new Registration(callback, reason == null);
      if (registration.accepted) {
        registrations.add(registration);
      }
      return registration;
    }
  }

  /** A callback that waits for cancellation. Closing it withdraws the callback. */
  public final class Registration implements AutoCloseable {
    private final Runnable callback;
    private final boolean accepted;

    private Registration(Runnable callback, boolean accepted) {
      this.callback = callback;
      this.accepted = accepted;
    }

    /** Returns false if the scope was already cancelled when the callback was offered. */
    public boolean isAccepted() {
      return accepted;
    }

    @Override
    public void close() {
      synchronized (registrations) {
        registrations.remove(this);
      }
    }
  }
}
