package dev.millrace.runtime;

import dev.millrace.host.HostTensor;
import dev.millrace.host.Waiting;
import dev.millrace.kernel.Rendezvous;
import dev.millrace.types.Cancellation;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A rendezvous for devices that are all in this process. */
public final class LocalRendezvous implements Rendezvous {
  private final Mailbox<Key, Optional<HostTensor>> values = new Mailbox<>();

  @Override
  public void send(Key key, @Nullable HostTensor value) {
    var _ = values.put(key, Optional.ofNullable(value));
  }

  @Override
  public @Nullable HostTensor receive(Key key, Cancellation cancellation) {
    return Waiting.await(values.take(key), cancellation).orElse(null);
  }
}
