package dev.millrace.device;

import static dev.millrace.host.Arguments.require;

import dev.millrace.eager.DeviceDirectory;
import dev.millrace.graph.DeviceName;
import dev.millrace.runtime.AttachedDevice;
import dev.millrace.runtime.EngineOptions;
import dev.millrace.spi.Accelerator;
import dev.millrace.spi.AcceleratorInfo;
import dev.millrace.spi.AcceleratorProvider;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The providers of this process, by type. A service's driver is loaded when its type is wanted. */
public final class Providers implements DeviceDirectory<AcceleratorProvider, AcceleratorInfo> {
  private final Map<String, AcceleratorProvider> services = loadServices();
  private final Map<String, List<ManagedDevice>> byType = new LinkedHashMap<>();
  private final Map<String, String> problems = new TreeMap<>();

  private static Map<String, AcceleratorProvider> loadServices() {
    Map<String, AcceleratorProvider> found = new TreeMap<>();
    for (AcceleratorProvider provider : ServiceLoader.load(AcceleratorProvider.class)) {
      found.putIfAbsent(provider.type(), provider);
    }
    return found;
  }

  @Override
  public synchronized Runnable register(AcceleratorProvider provider) {
    String type = provider.type();
    require(type.matches("[A-Z][A-Z_]*"), "'%s' is not a device type such as 'MY_GPU'.", type);
    // A service that has no devices leaves its type free, as GPU must be for other vendors'
    // plugins.
    if (type.equals("CPU") || !of(type).isEmpty() || byType.containsKey(type)) {
      throw StatusCode.ALREADY_EXISTS.error("There are already devices of type %s.", type);
    }
    List<ManagedDevice> devices = open(provider);
    problems.remove(type);
    EngineOptions.DEFAULT_ACCELERATORS.addAll(devices);
    return () -> withdraw(type, devices);
  }

  @SuppressWarnings("ReferenceEquality") // The type may have been registered again since.
  private void withdraw(String type, List<ManagedDevice> devices) {
    synchronized (this) {
      if (byType.get(type) == devices) {
        byType.remove(type);
      }
      EngineOptions.DEFAULT_ACCELERATORS.removeAll(devices);
    }
    devices.forEach(ManagedDevice::close);
  }

  private List<ManagedDevice> open(AcceleratorProvider provider) {
    List<ManagedDevice> devices = new ArrayList<>();
    for (Accelerator accelerator : provider.accelerators()) {
      var name = new DeviceName("localhost", 0, 0, provider.type(), devices.size());
      devices.add(new ManagedDevice(name, accelerator));
    }
    byType.put(provider.type(), devices);
    return devices;
  }

  private synchronized List<ManagedDevice> of(String type) {
    AcceleratorProvider service = services.get(type);
    if (service != null && !byType.containsKey(type)) {
      try {
        problems.remove(type);
        return open(service);
      } catch (MillraceException e) {
        problems.put(type, e.getMessage());
      }
    }
    return byType.getOrDefault(type, List.of());
  }

  private synchronized List<ManagedDevice> all() {
    services.keySet().forEach(this::of);
    return byType.values().stream().flatMap(List::stream).toList();
  }

  @Override
  public synchronized Map<String, String> problems() {
    services.keySet().forEach(this::of);
    return new TreeMap<>(problems);
  }

  @Override
  public ManagedDevice find(String request) {
    DeviceName wanted = DeviceName.parse(request);
    String type = wanted.type();
    for (ManagedDevice device : type == null ? List.<ManagedDevice>of() : of(type)) {
      if (wanted.matches(device.name())) {
        return device;
      }
    }
    var names = new StringJoiner(", ").add("CPU:0");
    all().forEach(device -> names.add(device.info().name()));

    throw StatusCode.NOT_FOUND.error(
        "There is no %s '%s'. The devices are: %s.%s",
        "CPU".equals(type) ? "accelerator" : "device",
        request.replaceFirst("^/device:", ""),
        names,
        hint(type));
  }

  private synchronized String hint(@Nullable String type) {
    if (services.isEmpty() && byType.isEmpty()) {
      return " Accelerators need a provider, such as those for CUDA and OpenCL in millrace-accelerator.";
    }
    return type != null && problems.containsKey(type) ? " " + problems.get(type) : "";
  }

  @Override
  public AcceleratorInfo describe(String request) {
    return find(request).info();
  }

  @Override
  public List<AcceleratorInfo> describeAll() {
    return all().stream().map(ManagedDevice::info).toList();
  }

  @Override
  public void limitMemory(String request, long bytes) {
    find(request).limitMemory(bytes);
  }

  @Override
  public List<AttachedDevice> ofType(String type) {
    return List.copyOf(of(type));
  }
}
