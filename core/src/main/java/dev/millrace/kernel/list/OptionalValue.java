package dev.millrace.kernel.list;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.host.HostTensor;
import dev.millrace.host.Variant;
import dev.millrace.kernel.array.Zeros;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;

/** Some tensors, or nothing. An optional with a value has at least one component. */
public record OptionalValue(List<HostTensor> components) implements Variant {
  public static final OptionalValue NONE = new OptionalValue(List.of());

  public OptionalValue {
    components = components.stream().map(HostTensor::kept).toList();
  }

  public boolean hasValue() {
    return !components.isEmpty();
  }

  @Override
  public OptionalValue zerosLike() {
    return new OptionalValue(components.stream().map(Zeros::like).toList());
  }

  @Override
  public OptionalValue add(Variant other, BinaryOperator<HostTensor> add) {
    if (!(other instanceof OptionalValue that) || that.components.size() != components.size()) {
      throw invalid("Cannot add %s and %s.", this, other);
    }
    return new OptionalValue(
        IntStream.range(0, components.size())
            .mapToObj(i -> add.apply(components.get(i), that.components.get(i)))
            .toList());
  }

  @Override
  public String toString() {
    return hasValue() ? "an optional of " + components : "an empty optional";
  }
}
