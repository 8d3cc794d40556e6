package dev.millrace.simd;

import java.lang.classfile.CodeBuilder;
import java.lang.classfile.TypeKind;

/** Writes the bytecode of terms, for one element at a time or for one vector. */
interface Emitter {
  /** Returns the number of elements that one value holds. */
  int width();

  /** Returns the kind of local variable that holds a value. */
  TypeKind kind(Term.Type type);

  /** Pushes a value whose every element is what {@code scalar} pushes. */
  void broadcast(CodeBuilder code, Term.Type type, Runnable scalar);

  /** Pushes the value at the array and index that {@code address} pushes. */
  void load(CodeBuilder code, Term.Type type, Runnable address);

  /** Stores what {@code value} pushes at the array and index that {@code address} pushes. */
  void store(CodeBuilder code, Term.Type type, Runnable address, Runnable value);

  /** Pushes the value of a term, whose operands are in the given local variables. */
  void compute(CodeBuilder code, Term term, int[] operands);
}
