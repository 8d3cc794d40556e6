package dev.millrace.kernel.control;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernels;
import dev.millrace.types.Shape;
import java.util.List;

/** Constants, and the placeholders that stand for feeds. */
final class Sources {
  private Sources() {}

  static void register(Kernels kernels) {
    for (String op : List.of("Const", "HostConst")) {
      kernels.add(
          op,
          shapes -> shapes.setOutput(0, shapes.attrs().getTensor("value").shape()),
          setup -> {
            HostTensor value = setup.attrs().getTensor("value");
            require(
                value.dtype() == setup.outputType(0),
                "The value is %s, not %s.",
                value.dtype(),
                setup.outputType(0));
            return call -> call.setOutput(0, value);
          });
    }
    for (String op : List.of("Placeholder", "PlaceholderV2")) {
      kernels.add(
          op,
          shapes -> shapes.setOutput(0, shapes.attrs().getShape("shape")),
          setup -> {
            String wanted = setup.outputType(0).toString() + setup.attrs().getShape("shape");
            return _ -> {
              throw invalid("This placeholder needs a value: feed it a %s.", wanted);
            };
          });
    }
    kernels.addPlain(
        "PlaceholderWithDefault",
        shapes -> {
          // It may be fed, so only the declared shape holds.
          Shape declared = shapes.attrs().getShape("shape");
          require(
              declared.isCompatibleWith(shapes.input(0)),
              "The default has shape %s, not %s.",
              shapes.input(0),
              declared);
          shapes.setOutput(0, declared);
        },
        Identities::forward);
  }
}
