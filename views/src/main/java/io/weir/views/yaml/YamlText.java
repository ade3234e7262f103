package io.weir.views.yaml;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns a file as an editor saved it into the text that the YAML grammar wants. Lines keep their numbers. */
final class YamlText {
    private static final int MAX_BYTES = 2 << 20;
    private static final Pattern LEADING_TABS = Pattern.compile("(?m)^\t+");
    private static final Pattern TAB_INDENT = Pattern.compile("(?m)^\t[ \t]*+[^#\n]");
    private static final Pattern SPACE_INDENT = Pattern.compile("(?m)^ [ \t]*+[^#\n]");
    private static final Pattern SPACE_THEN_TAB = Pattern.compile("(?m)^ +\t[ \t]*+[^#\n]");
    private static final Pattern NO_BREAK_SPACE = Pattern.compile("(?m)^[ \t-]*+(?:[\\w.-]++: *+)?\\xA0");

    private YamlText() {}

    static String read(Path file) throws IOException {
        byte[] bytes;
        try (InputStream in = Files.newInputStream(file)) {
            bytes = in.readNBytes(MAX_BYTES + 1);
        }
        if (bytes.length > MAX_BYTES) {
            throw new ConfigException(file + ": is larger than 2 MiB, the most that a YAML file may be");
        }
        Charset charset = charset(bytes);
        CharBuffer text = CharBuffer.allocate(bytes.length);
        boolean broken =
                charset.newDecoder().decode(ByteBuffer.wrap(bytes), text, true).isError();
        String decoded = text.flip().toString();
        if (broken) {
            throw new ConfigException(file + ":" + lineAt(decoded, decoded.length()) + ": this line is not "
                    + charset.name() + "; save the file as UTF-8");
        }
        return decoded;
    }

    static String plain(String saved) {
        return (saved.startsWith("\uFEFF") ? saved.substring(1) : saved)
                .replace("\r\n", "\n")
                .replace('\r', '\n');
    }

    static String clean(String name, String saved) {
        String text = plain(saved);
        Matcher noBreakSpace = NO_BREAK_SPACE.matcher(text);
        if (noBreakSpace.find()) {
            throw new ConfigException(name + ":" + lineAt(text, noBreakSpace.start())
                    + ": this line has a no-break space (U+00A0), as text copied from a web page often does;"
                    + " type a plain space there");
        }
        Matcher tab = TAB_INDENT.matcher(text);
        boolean mixed = tab.find() && SPACE_INDENT.matcher(text).find();
        Matcher spaceThenTab = SPACE_THEN_TAB.matcher(text);
        if (mixed || spaceThenTab.find()) {
            // How wide a tab is decides the nesting, and that must not be guessed.
            throw new ConfigException(name + ":" + lineAt(text, (mixed ? tab : spaceThenTab).start())
                    + ": this line is indented with a tab, and others with spaces; use spaces throughout");
        }
        return LEADING_TABS
                .matcher(text)
                .replaceAll(tabs -> "    ".repeat(tabs.group().length()));
    }

    static int lineAt(String text, int index) {
        return 1 + (int) text.chars().limit(index).filter(c -> c == '\n').count();
    }

    private static Charset charset(byte[] bytes) {
        if (bytes.length < 2) {
            return UTF_8;
        }
        if ((bytes[0] == -1 && bytes[1] == -2) || (bytes[0] == -2 && bytes[1] == -1)) {
            return UTF_16;
        }
        if (bytes[0] == 0) {
            return UTF_16BE;
        }
        return bytes[1] == 0 ? UTF_16LE : UTF_8;
    }
}
