package com.example.application;

import static com.example.application.CoreTour.expect;
import static dev.millrace.Tf.tensor;

import dev.millrace.Context;
import dev.millrace.Device;
import dev.millrace.cluster.Cluster;
import dev.millrace.cluster.Server;
import dev.millrace.fs.Schemes;
import dev.millrace.spi.Accelerators;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Uses each module that plugs into core, and then takes {@link CoreTour}. */
public final class ModulesTour {
  private ModulesTour() {}

  public static void main(String[] args) throws IOException {
    try (Server server = Server.start("worker", 0, "localhost:0");
        Cluster _ = Cluster.connect(Map.of("worker", List.of(server.address())))) {
      expect(6, Device.of("/job:worker/task:0").run(() -> tensor(2f).mul(3)));
    }
    // The provider is a service, and its programs are resources. Without a driver it says why.
    if (!Accelerators.problems().containsKey("OPENCL")) {
      try (Context context = Context.builder().device(Device.of("OPENCL:0")).build()) {
        expect(6, context.run(() -> tensor(2f).mul(3)));
      }
    }
    IO.println("A path of S3's provider: " + Schemes.name(Schemes.path("s3://bucket/key")));
    LibrariesTour.main(args);
    ServingTour.main(args);
    CoreTour.main(args);
  }
}
