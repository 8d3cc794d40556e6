/** Needed only on the module path. */
module com.example.digits {
  requires dev.millrace;
}
