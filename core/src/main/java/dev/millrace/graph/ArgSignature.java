package dev.millrace.graph;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.host.Limits;
import dev.millrace.types.DType;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One named input or output of an op, which may stand for several tensors.
 *
 * @param type the fixed dtype, or null if {@code typeAttr} gives it
 * @param typeAttr the attribute that holds the dtype, or the list of dtypes; empty if fixed
 * @param countAttr the attribute that says how many tensors of one dtype there are, or empty
 * @param isTypeList whether {@code typeAttr} is a list, with one dtype for each tensor
 * @param isRef whether the tensors are references to mutable buffers
 */
public record ArgSignature(
    String name,
    @Nullable DType type,
    String typeAttr,
    String countAttr,
    boolean isTypeList,
    boolean isRef) {

  /** Tells whether this argument is a list of tensors, of whatever length. */
  public boolean isList() {
    return isTypeList || !countAttr.isEmpty();
  }

  /** Returns how many tensors this argument stands for. */
  public int count(Attributes attrs) {
    if (isTypeList) {
      return attrs.getLength(typeAttr);
    }
    int count = countAttr.isEmpty() ? 1 : attrs.getInt(countAttr);
    if (count < 0 || count > Limits.LIST_LENGTH) {
      throw invalid(
          "Attribute '%s' is %d, but a list has 0 to %d tensors.",
          countAttr, count, Limits.LIST_LENGTH);
    }
    return count;
  }

  /** Returns the dtype of each of its tensors. */
  public List<DType> types(Attributes attrs) {
    return isTypeList
        ? attrs.getTypes(typeAttr)
        : Collections.nCopies(count(attrs), type != null ? type : attrs.getType(typeAttr));
  }
}
