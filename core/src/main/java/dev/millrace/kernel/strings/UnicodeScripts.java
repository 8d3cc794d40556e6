package dev.millrace.kernel.strings;

import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import java.util.EnumMap;
import java.util.Map;

/** Gives each code point the number that ICU has for its script, or -1 if it is invalid. */
final class UnicodeScripts implements Kernel {
  /** ISO 15924 codes in the order of ICU's numbers; a dash is a script with no characters. */
  private static final String CODES =
      """
      Zyyy Zinh Arab Armn Beng Bopo Cher Copt Cyrl Dsrt Deva Ethi Geor Goth Grek Gujr Guru Hani
      Hang Hebr Hira Knda Kana Khmr Laoo Latn Mlym Mong Mymr Ogam Ital Orya Runr Sinh Syrc Taml
      Telu Thaa Thai Tibt Cans Yiii Tglg Hano Buhd Tagb Brai Cprt Limb Linb Osma Shaw Tale Ugar
      - Bugi Glag Khar Sylo Talu Tfng Xpeo Bali Batk - Brah Cham - - - - Egyp - - - Hmng Hung -
      Java Kali - - Lepc Lina Mand - Mero Nkoo Orkh Perm Phag Phnx Plrd - - - - - - Vaii - Xsux -
      Zzzz Cari - Lana Lyci Lydi Olck Rjng Saur Sgnw Sund - Mtei Armi Avst Cakm - Kthi Mani Phli
      Phlp - Prti Samr Tavt - - Bamu Lisu - Sarb Bass Dupl Elba Gran - - Mend Merc Narb Nbat Palm
      Sind Wara - - Mroo Nshu Shrd Sora Takr Tang - Hluw Khoj Tirh Aghb Mahj Ahom Hatr Modi Mult
      Pauc Sidd Adlm Bhks Marc Newa Osge - - - Gonm Soyo Zanb Dogr Gong Maka Medf Rohg Sogd Sogo
      Elym Hmnp Nand Wcho Chrs Diak Kits Yezi Cpmn Ougr Tnsa Toto Vith Kawi Nagm - Gara Gukh
      Krai Onao Sunu Todr Tutg
      """;

  private static final int UNKNOWN_SCRIPT = 103;

  private final Map<Character.UnicodeScript, Integer> numbers =
      new EnumMap<>(Character.UnicodeScript.class);

  UnicodeScripts() {
    String[] codes = CODES.strip().split("\\s+", -1);
    for (int i = 0; i < codes.length; i++) {
      if (!codes[i].equals("-")) {
        numbers.put(Character.UnicodeScript.forName(codes[i]), i);
      }
    }
  }

  @Override
  public void run(KernelCall call) {
    int[] codes = call.input(0).ints();
    HostTensor output = call.output(0);
    for (int i = 0; i < output.size(); i++) {
      output.ints()[i] =
          Character.isValidCodePoint(codes[i])
              ? numbers.getOrDefault(Character.UnicodeScript.of(codes[i]), UNKNOWN_SCRIPT)
              : -1;
    }
  }
}
