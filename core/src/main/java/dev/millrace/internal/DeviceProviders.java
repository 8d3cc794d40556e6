package dev.millrace.internal;

import dev.millrace.DeviceInfo;
import dev.millrace.Tensor;
import dev.millrace.graph.DeviceName;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** A context's providers, in the order in which they are asked. Most contexts have none. */
public final class DeviceProviders {
  private final CopyOnWriteArrayList<DeviceProvider> providers = new CopyOnWriteArrayList<>();

  /** Adds a provider that may hand its work on to the others, as a custom device does. */
  public void addFirst(DeviceProvider provider) {
    providers.addFirst(provider);
  }

  /** Adds a provider that has the last word, and may refuse a request that no device meets. */
  public void addLast(DeviceProvider provider) {
    providers.addLast(provider);
  }

  /** Removes a provider without closing it. */
  public void remove(DeviceProvider provider) {
    providers.remove(provider);
  }

  public <T extends DeviceProvider> Optional<T> find(Class<T> kind) {
    return providers.stream().filter(kind::isInstance).map(kind::cast).findFirst();
  }

  public List<DeviceInfo> devices() {
    return providers.stream().flatMap(provider -> provider.devices().stream()).toList();
  }

  boolean isEmpty() {
    return providers.isEmpty();
  }

  /** Runs and records an op, or returns null if it is for the local devices. */
  Tensor @Nullable [] run(OpScope scope, OpRequest request) {
    request.inputs().forEach(input -> Bridge.state(input).checkThread());
    for (DeviceProvider provider : providers) {
      Tensor[] outputs = provider.run(scope, request);
      if (outputs != null) {
        Tensor[] inputs = request.inputs().toArray(Tensor[]::new);
        Dispatch.record(
            scope, request.use().name(), request.attrs(), inputs, outputs, request.library());
        return outputs;
      }
    }
    return null;
  }

  Tensor copy(OpScope scope, Tensor source, DeviceName target) {
    for (DeviceProvider provider : providers) {
      Tensor copy = provider.copy(scope, source, target);
      if (copy != null) {
        return copy;
      }
    }
    return scope.context().placement().copy(source, target);
  }

  /** Packs tensors, onto a composite device unless a provider does it. */
  public Tensor pack(OpScope scope, List<Tensor> components) {
    for (DeviceProvider provider : providers) {
      Tensor packed = provider.pack(scope, components);
      if (packed != null) {
        return packed;
      }
    }
    return scope.context().placement().pack(components);
  }

  void close() {
    for (DeviceProvider provider : providers) {
      if (providers.remove(provider)) {
        provider.close();
      }
    }
  }
}
