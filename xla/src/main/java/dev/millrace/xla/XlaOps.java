package dev.millrace.xla;

import dev.millrace.spi.CustomOp;
import dev.millrace.spi.OpLibrary;
import java.util.List;

/** The ops of this module, which Millrace finds as a service. */
public final class XlaOps implements OpLibrary {
  /** Creates the library. */
  public XlaOps() {}

  @Override
  public List<CustomOp> ops() {
    return List.of(
        CustomOp.named("XlaCallModule")
            .shapes(call -> CallModule.shapes(call.attrs()))
            .unsupported(CallModule::missing)
            .forwards(CallModule::forwarded)
            .rowWise(CallModule::outputsWithRows)
            .composite(node -> node.shared(CallModule.class, () -> new CallModule(node.attrs()))));
  }
}
