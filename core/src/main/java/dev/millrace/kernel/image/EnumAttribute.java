package dev.millrace.kernel.image;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.graph.Attributes;
import java.util.EnumSet;

/** Reads a string attribute that names one of an enum's constants. */
final class EnumAttribute {
  private EnumAttribute() {}

  static <E extends Enum<E>> E read(Attributes attrs, String name, Class<E> kind) {
    String value = attrs.getString(name);
    for (E constant : kind.getEnumConstants()) {
      if (constant.name().equalsIgnoreCase(value)) {
        return constant;
      }
    }
    throw invalid("%s is '%s', but must be one of %s.", name, value, EnumSet.allOf(kind));
  }
}
