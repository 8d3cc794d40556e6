package dev.millrace.cluster.partition;

import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.Computation;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** Replaces each packed argument by its components, of which a node sees the one on its device. */
final class PackedArguments {
  private PackedArguments() {}

  /**
   * Changes the graph of {@code flat}; {@code resolve} gives the device that a request stands for.
   */
  static Computation unpack(
      Computation flat, List<List<String>> devices, UnaryOperator<String> resolve) {
    require(
        devices.size() == flat.arguments().size(),
        "The function takes %d arguments, but got %d.",
        flat.arguments().size(),
        devices.size());
    List<Output> arguments = new ArrayList<>();
    for (int i = 0; i < devices.size(); i++) {
      Output whole = flat.arguments().get(i);
      List<Output> components = new ArrayList<>(List.of(whole));
      while (components.size() < devices.get(i).size()) {
        components.add(
            Computation.addArgument(
                flat.graph(),
                whole.node().name(),
                whole.dtype(),
                arguments.size() + components.size()));
      }
      if (components.size() > 1) {
        redirect(whole, components, devices.get(i), resolve);
      }
      arguments.addAll(components);
    }
    return new Computation(flat.graph(), arguments, flat.sink());
  }

  private static void redirect(
      Output packed, List<Output> components, List<String> devices, UnaryOperator<String> resolve) {
    for (Node user : packed.consumers()) {
      if (user.is("Identity")) {
        user.output(0).consumers().forEach(next -> user.controls().forEach(next::addControl));
        redirect(user.output(0), components, devices, resolve);
        continue;
      }
      int component = devices.indexOf(resolve.apply(user.device()));
      require(
          component >= 0, "%s uses a packed argument, so it must be on one of %s.", user, devices);
      for (int i = 0; i < user.inputs().size(); i++) {
        if (user.input(i).equals(packed)) {
          user.setInput(i, components.get(component));
        }
      }
    }
  }
}
